// The part of a run's client that needs no server. It is all that an embed carries until it is run live.

import { Store } from "../ui/store";
import type { RunState } from "./client";

/** The place of a reader who follows the run as it grows. */
export const latest = Number.MAX_SAFE_INTEGER;

/** A run, and the reader's place in it. */
export class Playback extends Store<RunState> {
  /** Shows the first `rowCount` rows, and runs nothing. */
  goTo = (rowCount: number): void => {
    this.set({ place: rowCount >= this.state.run.rows.length ? latest : Math.max(0, rowCount) });
  };
}
