import type { Frame, Op, Refused, RoomOp } from "../generated/protocol";

export const connectionLost = "The connection to the server was lost.";

/** The server sends a beat every 2 seconds. A cut network closes no socket, so a longer silence counts as a drop. */
const mostSilentSeconds = 7;

/** Why the server turned a text down, and on which line if it knows. */
export interface Fault extends Pick<Refused, "line" | "message"> {
  /** Counts characters from 1. */
  column?: number;
  /** The text's later faults. */
  more?: Fault[];
}

interface Listener {
  onFrame(frame: Frame): void;
  /** Not called after `close`. */
  onDrop(): void;
}

/** A websocket to Lockstep. Every page opens its sockets here. */
export class Socket {
  isClosed = false;
  readonly #socket: WebSocket;
  readonly #waiters = new Set<(frame?: Frame) => void>();
  readonly #watchdog: number;
  #lastId = 0;

  /** `url` is an http address, which may be relative to the page. */
  constructor(url: string, listener: Listener) {
    const address = new URL(url, location.href);
    address.searchParams.set("beat", "1");
    this.#socket = new WebSocket(address.href.replace(/^http/, "ws"));
    const drop = () => {
      this.close();
      listener.onDrop();
    };
    // Counting ticks, unlike reading the clock, leaves out the time for which the page itself stood still.
    let silentSeconds = 0;
    this.#watchdog = setInterval(() => ++silentSeconds > mostSilentSeconds && drop(), 1000);
    this.#socket.onclose = drop;
    this.#socket.onmessage = (message) => {
      silentSeconds = 0;
      const frame: Frame = JSON.parse(message.data);
      listener.onFrame(frame);
      for (const waiter of this.#waiters) waiter(frame);
    };
  }

  send(op: Op | RoomOp): void {
    this.#whenOpen(() => this.isClosed || this.#socket.send(JSON.stringify(op)));
  }

  /** Sends an op and gives its answer, or nothing if the socket closes first. */
  ask(op: Op | RoomOp): Promise<Frame | undefined> {
    const id = ++this.#lastId;
    this.send({ ...op, id });
    return this.next((frame) => "id" in frame && frame.id === id);
  }

  /** Gives the next frame that `matches`, or nothing if the socket closes first. */
  next(matches: (frame: Frame) => boolean): Promise<Frame | undefined> {
    if (this.isClosed) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const waiter = (frame?: Frame) => {
        if (frame && !matches(frame)) return;
        this.#waiters.delete(waiter);
        resolve(frame);
      };
      this.#waiters.add(waiter);
    });
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.#watchdog);
    this.#socket.onmessage = null;
    this.#socket.onclose = null;
    // The browser logs an error if a socket is closed while it is still opening.
    this.#whenOpen(() => this.#socket.close());
    for (const waiter of this.#waiters) waiter();
  }

  #whenOpen(action: () => void): void {
    if (this.#socket.readyState === WebSocket.CONNECTING) this.#socket.addEventListener("open", action);
    else action();
  }
}
