import type { Who } from "../generated/httpd";
import type { Lesson } from "../generated/lesson";
import type { Frame, Room, RoomOp } from "../generated/protocol";
import { Retry } from "../live/retry";
import { Socket } from "../live/socket";
import { sentence } from "../run/words";
import { Store } from "../ui/store";
import { code, type Refusal, request, roomSocketURL, roomURL, type Seat } from "./addresses";
import { notConnected } from "./SharedRun";
import { rememberRoom } from "./visited";

export interface RoomState {
  /** `outside` has no right to this seat, and `removed` had one. `missing` never found the room, and `deleted` did. */
  phase: "connecting" | "outside" | "missing" | "seated" | "removed" | "deleted";
  isConnected: boolean;
  /** How many times the socket has been opened. */
  connections: number;
  who?: Who;
  room?: Room;
  /** When `room` came. */
  roomAt: number;
  lesson?: Lesson;
  /** A vote that the server has not yet acknowledged. */
  unsentVote?: { step: number; choice: number };
  notice?: string;
}

/** The room's socket. It comes back by itself for as long as the room and the seat exist. */
export class RoomClient extends Store<RoomState> {
  #socket?: Socket;
  #attempt = 0;
  /** It is shown together with the `room` frame that follows it. */
  #lesson?: Lesson;
  readonly #retry = new Retry();

  constructor(readonly seat: Seat) {
    super({ phase: "connecting", isConnected: false, connections: 0, roomAt: 0 });
    const wake = () => {
      if (!document.hidden && !this.state.isConnected && this.state.phase === "seated") void this.connect();
    };
    document.addEventListener("visibilitychange", wake);
    addEventListener("online", wake);
    addEventListener("pageshow", wake);
  }

  /** Asks first who this browser is, since a closed socket does not tell a removal from a restart. */
  async connect(): Promise<void> {
    this.#disconnect();
    const attempt = ++this.#attempt;
    const who = await request<Who>(roomURL("who")).catch((refusal: Refusal) => refusal);
    if (attempt !== this.#attempt) return;
    const wasSeated = this.state.phase === "seated";
    if (who instanceof Error) {
      if (who.status === 404) return this.set({ phase: wasSeated ? "deleted" : "missing", notice: undefined });
      if (!wasSeated) this.set({ notice: who.message });
      return this.#retry.later(() => this.connect());
    }
    if (!(this.seat === "learner" ? who.learner : who.trainer)) {
      return this.set({ who, phase: wasSeated ? "removed" : "outside", unsentVote: undefined, notice: undefined });
    }
    this.set({ who });
    this.#socket = new Socket(roomSocketURL("ws", this.seat), {
      onFrame: (frame) => this.#receive(frame),
      onDrop: () => {
        this.#disconnect();
        this.#retry.later(() => this.connect());
      },
    });
  }

  /** Says whether the server did it. If not, the state has a notice. */
  async ask(op: RoomOp): Promise<boolean> {
    this.set({ notice: this.state.isConnected ? undefined : notConnected });
    return this.#send(op);
  }

  /** A vote is sent again after each reconnection, until the server has answered it. */
  async vote(vote: { step: number; choice: number }): Promise<void> {
    this.set({ unsentVote: vote, notice: undefined });
    const isDone = await this.#send({ op: "vote", ...vote });
    const { room, unsentVote, isConnected } = this.state;
    if (unsentVote !== vote || !isConnected) return;
    // The answer may come before the frame that shows the vote.
    const you = room?.you && { ...room.you, votes: { ...room.you.votes, [vote.step]: vote.choice } };
    this.set({ unsentVote: undefined, room: isDone && room ? { ...room, you } : room });
  }

  async #send(op: RoomOp): Promise<boolean> {
    const answer = this.state.isConnected ? await this.#socket?.ask(op) : undefined;
    if (answer?.type === "refused") this.set({ notice: sentence(answer.message) });
    return answer?.type === "done";
  }

  #receive(frame: Frame): void {
    if (frame.type === "lesson") this.#lesson = frame.lesson ?? undefined;
    else if (frame.type === "room") this.#show(frame);
  }

  #show(room: Room): void {
    const { isConnected, connections, unsentVote, room: before } = this.state;
    this.set({ phase: "seated", room, roomAt: Date.now(), lesson: this.#lesson });
    // A vote is for a step, which in another scenario is another question.
    if (room.stage !== before?.stage) this.set({ unsentVote: undefined });
    if (isConnected) return;
    this.#retry.succeeded();
    if (this.seat !== "projector") rememberRoom({ code, seat: this.seat, nickname: room.you?.name });
    this.set({ isConnected: true, connections: connections + 1, notice: undefined });
    if (unsentVote && this.state.unsentVote) void this.vote(unsentVote);
  }

  #disconnect(): void {
    this.#retry.cancel();
    this.#socket?.close();
    this.set({ isConnected: false });
  }
}
