import { AttachableRun } from "../attach/AttachableRun";
import type { Frame } from "../generated/protocol";
import { latest } from "../live/playback";
import type { Socket } from "../live/socket";
import { reduce } from "../run/state";
import { sentence } from "../run/words";

export const notConnected = "There is no connection. Try again once it is back.";

/** A run that the server keeps for a room. Others may act on it too, and it outlasts its socket. */
export class SharedRun extends AttachableRun {
  #isCaughtUp = false;

  constructor(url: string) {
    super({ url });
    this.set({ status: "starting" });
    this.connect();
  }

  override startOver = (): void => void this.replay(0);

  /** For when its socket may have died without a word. */
  reconnect(): void {
    this.set({ status: "reconnecting" });
    this.connect();
  }

  protected override connect(): Socket {
    this.#isCaughtUp = false;
    return super.connect();
  }

  protected override receive(frame: Frame): void {
    if (frame.type === "refused" && frame.fatal) this.lose();
    else if (this.#isCaughtUp || frame.type === "in_line" || frame.type === "refused") super.receive(frame);
    else this.#catchUp(frame);
  }

  /** The history is shown only once it is whole. It does not say when a wait began, so such a wait counts no seconds. */
  #catchUp(frame: Frame): void {
    this.trackClients(frame);
    this.received = reduce(this.received, frame);
    if (frame.type !== "caught_up") return;
    this.#isCaughtUp = true;
    this.retry.succeeded();
    this.set({ notice: undefined, placeInLine: undefined, place: latest });
    this.showReceived();
  }

  protected override showRefusal(message: string): void {
    super.showRefusal(sentence(message));
  }

  protected override isReachable(): boolean {
    const isReconnecting = this.state.status === "reconnecting";
    if (isReconnecting) this.set({ notice: notConnected });
    return this.#isCaughtUp && !isReconnecting;
  }

  protected override keepsSocket(): boolean {
    return true;
  }

  /** The password is the sandbox's, which the room keeps. */
  protected override forgetLogin(): void {}

  /** The refusal has been shown, and the run goes on as it was. */
  protected override failOpening(): void {}

  /** If the run is gone for good, the room's own socket says so. */
  protected override lose(): void {
    this.disconnect();
    this.set({ status: "reconnecting", placeInLine: undefined });
    this.retry.later(() => this.connect());
  }
}
