import { AttachableRun } from "../attach/AttachableRun";
import type { Frame } from "../generated/protocol";
import { fromFrames, rewind } from "../run/state";

/** A lesson's run. While its first step waits for a sandbox, it shows the server's recording. */
export class LessonRun extends AttachableRun {
  protected override receive(frame: Frame): void {
    super.receive(frame);
    const { run, place, placeInLine } = this.state;
    const step = this.pendingOp;
    if (frame.type !== "recording" || step?.op !== "step" || !placeInLine || rewind(run, place).rows.length > 0) return;
    const recorded = fromFrames(frame.frames);
    const opener = recorded.rows[0]?.statement?.session;
    const isOpener = (step.session ?? opener) === opener;
    this.set({ status: "recorded", run: recorded, place: isOpener ? 1 : 0, isPending: false });
  }
}
