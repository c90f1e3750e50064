// The client of a run: the visitor's own, or a recording. A room's run extends it.

import type { Frame, Markdown, Op } from "../generated/protocol";
import { difference } from "../run/difference";
import { emptyRun, fromFrames, isSettled, type Log, logOf, type Run, reduce, rewind } from "../run/state";
import { latest, Playback } from "./playback";
import { Retry } from "./retry";
import { connectionLost, type Fault, Socket } from "./socket";

export interface RunSource {
  /** The run's socket. It is opened only when something is to be run. */
  url?: string;
  /** Frames to step through, with no server. */
  recording?: Frame[];
}

export interface RunState {
  /** `idle` has no server yet. `paused` and `lost` had one, and keep their history. A shared run only reconnects. */
  status: "idle" | "starting" | "live" | "replaying" | "paused" | "lost" | "reconnecting" | "recorded";
  run: Run;
  /** How many rows the reader is looking at. */
  place: number;
  /** A step or typed SQL is on its way to the server. */
  isPending: boolean;
  /** Why the last op was refused, why the run was lost, or how a replay differed. */
  notice?: string;
  /** The line of the loaded Markdown that the notice is about. */
  noticeLine?: number;
  /** From 1, while every sandbox is taken. */
  placeInLine?: number;
}

/** A run that loses its connection this often before it is back is left for the reader to try again. */
const mostRecoveries = 5;

const noNotice = { notice: undefined, noticeLine: undefined, placeInLine: undefined };

/** Its actions are fields, so that a component can pass them on as they are. */
export class RunClient extends Playback {
  readonly #source: RunSource;
  protected readonly retry = new Retry();
  protected socket?: Socket;
  /** What the server has said. It is not shown until a replay is complete. */
  protected received = emptyRun;
  /** The server is making the run again by itself, to be able to pause it. The old one stays on show meanwhile. */
  #isRepeating = false;
  /** The ops that start the run, when it is not the scenario that the address names. */
  #opening: Op[] = [];
  /** What `act` is sending. */
  protected pendingOp?: Op;
  #restarting?: Promise<boolean>;
  /** What the restart under way is making. After a drop, it is made again. */
  #unfinished?: [original: Run, log: Log];
  /** Asks whether the server is back. */
  #probe?: Socket;
  #recoveries = 0;
  /** Counts restarts, so that one can tell that a later one has taken over. */
  #restarts = 0;

  constructor(source: RunSource) {
    super({ status: "idle", run: emptyRun, place: latest, isPending: false });
    this.#source = source;
    if (source.recording) this.set({ status: "recorded", run: fromFrames(source.recording), place: 0 });
  }

  /** Sends a `step` or `send`, and says whether the server took it. In the past, or with no server, it replays first. */
  act = async (op: Op): Promise<boolean> => {
    const { status, run, place } = this.state;
    if (!this.isReachable() || status === "starting" || status === "replaying" || status === "recorded") return false;
    this.pendingOp = op;
    const replayed = this.socket && place >= run.rows.length ? undefined : this.replay(place);
    this.set({ isPending: true, notice: undefined });
    const isTaken = (!replayed || (await replayed)) && (await this.#ask(op))?.type === "done";
    this.pendingOp = undefined;
    this.set({ isPending: false });
    return isTaken;
  };

  /** Makes the first `rowCount` rows again on a fresh server, and then the moves in `andThen`. */
  replay = (rowCount = latest, andThen: Log["moves"] = []): Promise<boolean> => {
    const original = rewind(this.state.run, rowCount);
    const { moves, queued } = logOf(original);
    this.#restarting = this.#restart(original, { moves: [...moves, ...andThen], queued });
    return this.#restarting;
  };

  /** Starts again with a `load`, or a `reset` that has a worker, and replays a log. Later replays start that way too. */
  open = (opening: Op[], log: Log): Promise<boolean> => {
    this.#opening = opening;
    this.#restarting = this.#restart(emptyRun, log);
    return this.#restarting;
  };

  /** The run so far as a scenario file. The run goes on meanwhile. Throws the reason if there is no file. */
  markdown = async (): Promise<Markdown> => {
    await (this.socket ? this.started() : this.replay());
    const answer = await this.#ask({ op: "markdown" });
    if (answer?.type === "markdown") return answer;
    throw new Error(this.state.notice ?? "The run ended before it was written down.");
  };

  startOver = (): void => {
    if (this.state.status === "recorded") this.goTo(0);
    else if (this.state.status === "live") void this.replay(0);
    else this.close();
  };

  unqueue = (entry: number): void => {
    const { run } = this.state;
    if (this.socket) void this.#ask({ op: "unqueue", entry });
    else this.set({ run: { ...run, queue: run.queue.filter(({ id }) => id !== entry) } });
  };

  dismissNotice = (): void => this.set({ notice: undefined });

  /** Waits out a start or a replay, if one is under way. */
  async started(): Promise<void> {
    await this.#restarting;
  }

  /** Gives up the server. The next action replays `run`, which is empty if the run was starting over. */
  pause(run = this.state.status === "starting" ? emptyRun : this.#ownRun()): void {
    this.disconnect();
    this.#unfinished = undefined;
    this.set({ ...noNotice, status: run.rows.length > 0 ? "paused" : "idle", run });
  }

  /** Gives up the server and forgets the run. */
  close(): void {
    this.pause(emptyRun);
    this.goTo(latest);
  }

  async #restart(original: Run, log: Log, place = latest): Promise<boolean> {
    if (!this.isReachable()) return false;
    const isReused = this.keepsSocket();
    const socket = (isReused && this.socket) || this.connect();
    const restart = ++this.#restarts;
    this.#isRepeating = false;
    this.#unfinished = [original, log];
    const isOver = () => socket.isClosed || restart !== this.#restarts;
    this.set({ ...noNotice, status: log.moves.length > 0 ? "replaying" : "starting" });

    if (!isReused) {
      const first = await socket.next((frame) => frame.type === "ready" || frame.type === "refused");
      if (first?.type === "refused") this.lose(first.message, first.line);
      if (isOver()) return false;
    }
    // The live run takes over from a recording where the reader is. That stands in for the step that was asked for.
    const watched = this.state.status === "recorded" ? this.#ownRun() : undefined;
    if (watched) this.set({ status: "replaying", run: watched, placeInLine: undefined });

    const opening: Op[] = isReused && this.#opening.length === 0 ? [{ op: "reset" }] : this.#opening;
    let answer: Frame | undefined;
    for (const op of opening) {
      answer = await this.#ask(op);
      if (answer?.type === "refused" && !isOver()) this.failOpening(answer);
      if (isOver()) return false;
      if (answer?.type === "refused") break;
    }
    const { moves, queued } = watched ? logOf(watched) : log;
    if (answer?.type !== "refused" && moves.length > 0) answer = await this.#ask({ op: "replay", moves, queued });
    if (isOver()) return false;

    this.#unfinished = undefined;
    this.#recoveries = 0;
    this.retry.succeeded();
    const notice = difference(watched ?? original, this.received) ?? this.state.notice;
    this.set({ status: "live", run: this.received, place, notice });
    return answer?.type !== "refused" && !watched;
  }

  /** Shows a refusal, unless the run has started again since. */
  async #ask(op: Op): Promise<Frame | undefined> {
    const restart = this.#restarts;
    const answer = await this.socket?.ask(op);
    if (answer?.type === "refused" && restart === this.#restarts) this.showRefusal(answer.message);
    return answer;
  }

  protected showRefusal(notice: string): void {
    this.set({ notice, placeInLine: undefined });
  }

  protected isReachable(): boolean {
    return true;
  }

  /** A new socket is the quickest way out of whatever is still running. */
  protected keepsSocket(): boolean {
    return this.state.status === "live" && !this.state.isPending && isSettled(this.received);
  }

  protected failOpening({ message, line }: Fault): void {
    this.lose(message, line);
  }

  protected connect(): Socket {
    this.disconnect();
    this.received = emptyRun;
    this.socket = new Socket(this.#source.url ?? "", {
      onFrame: (frame) => frame.type !== "beat" && this.receive(frame),
      onDrop: () => this.lose(connectionLost),
    });
    return this.socket;
  }

  protected disconnect(): void {
    this.retry.cancel();
    this.#probe?.close();
    this.socket?.close();
    this.socket = undefined;
    this.#isRepeating = false;
  }

  protected receive(frame: Frame): void {
    this.received = reduce(this.received, frame, Date.now());
    const { status } = this.state;
    if (frame.type === "in_line") this.set({ placeInLine: frame.place });
    if (frame.type === "ready" && status !== "recorded") this.set({ placeInLine: undefined });
    if (frame.type === "ready" && frame.repeats && status === "live") this.#isRepeating = true;
    if (frame.type === "refused" && frame.idle) this.pause();
    else if (frame.type === "refused" && frame.fatal) this.lose(frame.message, frame.line);
    else if (frame.type === "refused" && frame.id === undefined) this.showRefusal(frame.message);
    else if (this.#isRepeating) this.#awaitRepeat(frame);
    else if (status === "live" || status === "idle") this.showReceived();
  }

  #awaitRepeat(frame: Frame): void {
    if (frame.type === "caught_up") {
      this.#isRepeating = false;
      this.set({ notice: difference(this.state.run, this.received) });
      this.showReceived();
    } else if (frame.type === "ready") this.set({ status: "replaying" });
  }

  protected showReceived(): void {
    this.set({ status: this.received.ready ? "live" : "idle", run: this.received });
  }

  /** The run, but of a recording only what the reader has seen. */
  #ownRun(): Run {
    const { status, run, place } = this.state;
    return status === "recorded" ? rewind(run, place) : run;
  }

  protected lose(notice: string, noticeLine?: number): void {
    this.disconnect();
    this.set({ status: "lost", run: this.#ownRun(), notice, noticeLine, placeInLine: undefined });
    if (notice === connectionLost && this.#recoveries++ < mostRecoveries) this.#awaitServer();
  }

  #awaitServer(): void {
    this.retry.later(() => {
      this.#probe = new Socket(this.#source.url?.replace(/ws(\?.*)?$/, "ws/probe") ?? "", {
        onFrame: () => this.#recover(),
        onDrop: () => this.#awaitServer(),
      });
    });
  }

  /** A page that nobody is looking at takes no sandbox. */
  #recover(): void {
    const { run, place } = this.state;
    if (document.hidden) this.pause();
    else
      this.#restarting = this.#unfinished ? this.#restart(...this.#unfinished) : this.#restart(run, logOf(run), place);
  }
}
