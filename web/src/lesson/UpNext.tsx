import { count } from "../run/words";
import { Badge, type Cast, isOwn, laneClass } from "../stage/cast";
import { Sql } from "../stage/Sql";
import { Lane } from "../stage/Timeline";
import type { Progress } from "./progress";

interface Props {
  cast: Cast;
  progress: Progress;
  total: number;
  /** The number that the next turn will get. */
  turn: number;
  /** The only sessions that `onRun` is offered for. */
  ownSessions?: string[];
  /** Runs a session's next step out of order. */
  onRun?(session: string): void;
}

/** Each lane's next step, under the Now line. While a question is open, only the step that it asks about. */
export function UpNext({ cast, progress, total, turn, ownSessions, onRun }: Props) {
  const { next, question, upcoming, done, isFinished } = progress;
  const shown = question && next ? [next] : upcoming.filter((step) => !step.isBlocked || !next);
  const rest = total - done - shown.length;
  return (
    <>
      {shown.length > 0 && (
        <div class="row upcoming">
          <div class="stack">
            {shown.map((step) => (
              <Lane key={step.session} cast={cast} name={step.session}>
                <div class={`card planned ${step === next ? "next" : "later"} ${laneClass(cast, step.session)}`}>
                  <span class="sr">Session {step.session}: </span>
                  <Badge cast={cast} name={step.session} />
                  <Sql sql={step.sql} prompt={step.session} />
                  {step === next || step.isBlocked || !onRun || !isOwn(step.session, ownSessions) ? (
                    <span class="when">{step === next ? "Up next" : step.isBlocked ? "After the wait" : "Later"}</span>
                  ) : (
                    <button type="button" class="link when" onClick={() => onRun(step.session)}>
                      Run first<span class="sr"> in session {step.session}</span>
                    </button>
                  )}
                </div>
              </Lane>
            ))}
          </div>
          <div class="spine" aria-hidden="true">
            {next && <i class={`mark hollow ${laneClass(cast, next.session)}`} />}
            {next && <span class="ordinal">{turn}</span>}
          </div>
        </div>
      )}
      <div class="row rest">
        <p>
          {isFinished && total > 0 && "That was the last step."}
          {rest > 0 && `${count(rest, "more step")}${question ? ", shown after your guess" : ""}.`}
        </p>
        <div class="spine" />
      </div>
    </>
  );
}
