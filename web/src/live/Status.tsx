import { Icon } from "../ui/Icon";
import type { RunView } from "./useRun";

const statusWords = {
  idle: "Not started",
  starting: "Starting",
  live: "Live",
  replaying: "Replaying",
  lost: "Disconnected",
  recorded: "Recorded",
};

export function Status({ view: { status, run } }: { view: RunView }) {
  return (
    <span class="status" data-status={status}>
      <span>
        {statusWords[status]}
        {(status === "live" || status === "recorded") && <span class="wide"> on PostgreSQL {run.version}</span>}
      </span>
    </span>
  );
}

/** A refusal, a replay that differed, or a lost run and the way back to it. */
export function Notice({ view }: { view: RunView }) {
  if (!view.notice) return null;
  const last = view.run.rows.findLast((row) => row.statement)?.statement;
  const isLost = view.status === "lost";
  return (
    <div class="banner notice" role="alert">
      <p>
        {view.notice} {isLost && last && "Your history is kept."}
      </p>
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
