// What embed.js loads from beside itself when a reader chooses "Run it live".

import type { RecordedRun } from "../generated/export";
import { RunClient } from "../live/client";
import type { Playback } from "../live/playback";
import { connectionLost } from "../live/socket";
import { logOf, rewind } from "../run/state";

/** An example's run on a server, which needs no copy of the scenario: it is sent the file. */
export class LiveExample extends RunClient {
  #isLeft = false;

  constructor(readonly server: string) {
    super({ url: `${server.replace(/\/$/, "")}/ws?tables=1` });
  }

  /** Catches up with the reader of the recording. It is false if they gave up first, and throws if the server did. */
  async takeOver(recording: Playback, run: RecordedRun, sourceURL: URL): Promise<boolean> {
    const markdown = await fetchSource(sourceURL);
    // The reader may step on meanwhile, or back.
    for (let reached: number | undefined; !this.#isLeft && reached !== recording.state.place; ) {
      reached = recording.state.place;
      const log = logOf(rewind(recording.state.run, reached));
      const isOpen = await this.open([{ op: "load", markdown, part: run.part }], log);
      if (!isOpen && !this.#isLeft) throw new Error(this.#whyNot());
    }
    return !this.#isLeft;
  }

  /** Gives up the server, or the place in line for one. */
  leave(): void {
    this.#isLeft = true;
    this.close();
  }

  #whyNot(): string | undefined {
    const { notice } = this.state;
    return notice === connectionLost ? `${notice} ${this.server} may be down, or may not let this site in.` : notice;
  }
}

/** A source is named by its content, so it is gone once the docs have another. Some hosts then answer with a page. */
async function fetchSource(url: URL): Promise<string> {
  const response = await fetch(url, { cache: "no-cache" });
  const isGone = response.status === 404 || (response.ok && response.headers.get("Content-Type")?.includes("html"));
  if (isGone) throw new Error("The docs have changed since this page was opened. Reload it.");
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
  return response.text();
}
