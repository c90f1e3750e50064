import { lastTurn } from "../run/state";
import { inLineWords, sentence } from "../run/words";
import { Banner } from "../ui/Banner";
import { Link } from "../ui/Button";
import type { PlaybackView, RunView } from "./useRun";

const statusWords = {
  idle: "Not started",
  starting: "Starting",
  live: "Live",
  replaying: "Replaying",
  paused: "Paused",
  lost: "Disconnected",
  reconnecting: "Reconnecting",
  recorded: "Recorded",
};

export function Status({ view: { status, run, placeInLine } }: { view: PlaybackView }) {
  const hasVersion = status === "live" || status === "recorded";
  return (
    <span class="status" data-status={status}>
      <span>
        {placeInLine && status !== "recorded" ? "In line" : statusWords[status]}
        {hasVersion && <span class="wide"> on PostgreSQL {run.ready?.version}</span>}
      </span>
    </span>
  );
}

/** The place in line, a refusal, a replay that differed, or a run without a server and the way back to it. */
export function Notice({ view }: { view: RunView }) {
  const { status, notice, placeInLine } = view;
  if (placeInLine) {
    const meanwhile = status === "recorded" ? "This run is recorded, and goes live" : "Your run goes on";
    return <Banner tone="calm" text={`${inLineWords(placeInLine)} ${meanwhile} when one is free.`} />;
  }
  if (status === "paused") {
    return (
      <Banner tone="calm" text="Paused while you were away. Your next step picks up where you left off.">
        <Link onClick={view.replay}>Resume</Link>
      </Banner>
    );
  }
  if (!notice) return null;
  if (status !== "lost") return <Banner tone="notice" text={notice} onDismiss={view.dismissNotice} />;
  const turn = lastTurn(view.run);
  const reason = sentence(notice);
  return (
    <Banner tone="notice" text={turn > 0 ? `${reason} Your history is kept.` : reason}>
      {turn > 0 && <Link onClick={view.startOver}>Start again</Link>}
      <Link onClick={view.replay}>{turn > 0 ? `Replay to step ${turn}` : "Try again"}</Link>
    </Banner>
  );
}
