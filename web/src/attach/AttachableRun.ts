import type { Attached, Client, Frame, Op } from "../generated/protocol";
import { RunClient } from "../live/client";
import { latest } from "../live/playback";
import { emptyRun } from "../run/state";
import { Store } from "../ui/store";

/** What a page knows of the clients that a person has connected to its run. None of it is stored. */
export interface Attachment {
  login?: Attached;
  clients: Client[];
  holdsNew: boolean;
  /** Every lane of this run that a client has had, in the order in which they connected. */
  names: string[];
  /** What ended without the person closing it: their connections, or the login too. */
  loss?: "connections" | "login";
}

/** A batch lasts longer in a longer run, which takes longer to draw. */
const batchMs = 20;
const batchMsPerRow = 0.5;

/** The page acts on these at once, as it does on the answer to an op. */
const awaitedTypes: Frame["type"][] = ["ready", "refused", "caught_up"];

/** A run that a person's own PostgreSQL clients can join. It is apart from `RunClient`, which every embed carries. */
export class AttachableRun extends RunClient {
  readonly attachment = new Store<Attachment>({ clients: [], holdsNew: false, names: [] });
  /** Frames that have come, and are not yet part of the run. */
  readonly #batch: Frame[] = [];
  #batchTimer?: number;

  /** Asks for a login, and says whether there is one. With no server, it replays first. */
  attach = async (): Promise<boolean> => {
    await (this.socket ? this.started() : this.replay());
    const answer = await this.command({ op: "attach" });
    const login = answer?.type === "attached" ? answer : undefined;
    this.attachment.set({ login, loss: undefined });
    return login !== undefined;
  };

  /** Sends an op about clients. Unlike `act`, it never forks the run, since that would disconnect them. */
  command = async (op: Op): Promise<Frame | undefined> => {
    this.dismissNotice();
    const answer = await this.socket?.ask(op);
    if (answer?.type === "refused") this.showRefusal(answer.message);
    return answer;
  };

  /** Forgets the run before an `open`. Says whether it has kept the socket, for the sake of its login. */
  clear(): boolean {
    const isKept = this.hasLogin();
    if (isKept) this.set({ run: emptyRun, place: latest });
    else this.close();
    return isKept;
  }

  hasLogin(): boolean {
    return this.state.status === "live" && this.attachment.state.login !== undefined;
  }

  protected override keepsSocket(): boolean {
    return this.hasLogin() || super.keepsSocket();
  }

  protected override disconnect(): void {
    this.#flush();
    super.disconnect();
    this.forgetLogin();
  }

  /** A visitor's own run ends with its socket, and so does its password. */
  protected forgetLogin(): void {
    const { login, loss } = this.attachment.state;
    this.attachment.set({ login: undefined, clients: [], holdsNew: false, loss: login ? "login" : loss });
  }

  /** A program sends steps faster than a page can draw them, so once one has joined they are drawn in batches. */
  protected override receive(frame: Frame): void {
    this.#batch.push(frame);
    const isAwaited = "id" in frame || awaitedTypes.includes(frame.type);
    if (isAwaited || this.attachment.state.names.length === 0) this.#flush();
    else this.#batchTimer ??= setTimeout(() => this.#flush(), batchMs + this.received.rows.length * batchMsPerRow);
  }

  #flush(): void {
    clearTimeout(this.#batchTimer);
    this.#batchTimer = undefined;
    for (const frame of this.#batch.splice(0)) {
      this.trackClients(frame);
      super.receive(frame);
    }
  }

  protected trackClients(frame: Frame): void {
    const { login, clients, names, loss } = this.attachment.state;
    if (frame.type === "ready") {
      this.attachment.set({ clients: [], names: [], loss: clients.length > 0 ? "connections" : loss });
    } else if (frame.type === "clients") {
      this.attachment.set({
        clients: frame.clients,
        holdsNew: frame.holds_new ?? false,
        names: [...new Set([...names, ...frame.clients.map(({ session }) => session)])],
        loss: frame.clients.length > 0 ? undefined : loss,
      });
    } else if (frame.type === "caught_up" && login) void this.#checkLogin();
  }

  /** A room may have given the run another sandbox meanwhile, which has another password. */
  async #checkLogin(): Promise<void> {
    const answer = await this.socket?.ask({ op: "attach" });
    if (answer?.type === "attached" && answer.password !== this.attachment.state.login?.password)
      this.attachment.set({ login: answer, loss: "login" });
  }
}
