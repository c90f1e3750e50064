import type { ComponentChildren } from "preact";
import { Icon } from "../ui/Icon";
import { lineWords } from "./line";
import type { RunView } from "./useRun";

const statusWords = {
  idle: "Not started",
  starting: "Starting",
  live: "Live",
  replaying: "Replaying",
  lost: "Disconnected",
  reconnecting: "Reconnecting",
  recorded: "Recorded",
};

export function Status({ view: { status, run, placeInLine, isPaused } }: { view: RunView }) {
  const isResting = status === "lost" && isPaused;
  const isInLine = placeInLine && status !== "recorded";
  return (
    <span class="status" data-status={isResting ? "paused" : status}>
      <span>
        {isInLine ? "In line" : isResting ? "Paused" : statusWords[status]}
        {(status === "live" || status === "recorded") && <span class="wide"> on PostgreSQL {run.version}</span>}
      </span>
    </span>
  );
}

/** The place in line, a refusal, a replay that differed, or a lost run and the way back to it. */
export function Notice({ view }: { view: RunView }) {
  if (view.placeInLine) {
    const meanwhile = view.status === "recorded" ? "This run is recorded, and goes live" : "Your run goes on";
    return <Calm text={`${lineWords(view.placeInLine)} ${meanwhile} when one is free.`} />;
  }
  if (!view.notice) return null;
  const last = view.run.rows.findLast((row) => row.statement)?.statement;
  const isLost = view.status === "lost";
  if (isLost && view.isPaused) {
    return (
      <Calm text="Paused while you were away. Your next step picks up where you left off.">
        <button type="button" class="link" onClick={() => view.replay()}>
          Resume
        </button>
      </Calm>
    );
  }
  return (
    <div class="banner notice" role="alert">
      <p>
        {view.notice}
        {isLost && !/[.?!]$/.test(view.notice) && "."} {isLost && last && "Your history is kept."}
      </p>
      {isLost && last && (
        <button type="button" class="link" onClick={view.startOver}>
          Start again
        </button>
      )}
      {isLost ? (
        <button type="button" class="link" onClick={() => view.replay()}>
          {last ? `Replay to step ${last.turn}` : "Try again"}
        </button>
      ) : (
        <button type="button" aria-label="Dismiss" onClick={view.dismissNotice}>
          <Icon name="cross" />
        </button>
      )}
    </div>
  );
}

function Calm({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <div class="banner calm" role="status">
      <p>{text}</p>
      {children}
    </div>
  );
}
