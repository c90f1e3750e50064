import type { ComponentChildren } from "preact";
import type { RunView } from "../live/useRun";
import { emptyRun, type Row } from "../run/state";
import { count, list } from "../run/words";
import { openPicture } from "../share/openPicture";
import { type Lane, laneClass, Named } from "../stage/lanes";
import type { StageProps } from "../stage/Stage";
import { Link } from "../ui/Button";
import { usePreference } from "../ui/hooks";
import { type Choice, isReplayOf } from "./choice";
import { KindMark } from "./GroupView";
import { causesIn, outlineOf } from "./outline";

/** What a stage needs to show a chosen order: a heading with `buttons`, the outline, and the line through the race. */
export function useOrderView(
  view: RunView,
  lanes: Lane[],
  choice: Choice | undefined,
  buttons: ComponentChildren,
  pictureTitle?: string,
): Partial<StageProps> {
  const [isInFull, setInFull] = usePreference("orders-in-full");
  if (!choice) return {};
  const run = isReplayOf(view.run, choice) ? view.run : emptyRun;
  const { folded, variables } = outlineOf(run);
  const causes = causesIn(run, choice);
  const turns = causes.flatMap(({ statement }) => (statement ? String(statement.turn) : []));
  // A reader who steps through the order sees each step as it comes.
  const current = view.isPast && view.shown.rows.at(-1);
  const placeOf = (row?: Row) => (row ? run.rows.indexOf(row) : -1);
  const [first, last] = [placeOf(causes[0]), placeOf(causes.at(-1))];

  return {
    isCompact: !isInFull,
    // The search's own moves, such as a crash, are not the reader's.
    marksTyped: false,
    // The order is over, whatever steps a session that crashed or is stuck has left.
    upcoming: undefined,
    showsRow: (row) => isInFull || !folded.has(row) || causes.includes(row) || row === current,
    besideRow(row) {
      const place = placeOf(row);
      const cause = causes.indexOf(row) + 1;
      return (
        <>
          {place > first && place <= last && <i class="thread above" />}
          {place >= first && place < last && <i class="thread below" />}
          {cause > 0 && (
            <span class={`cause ${laneClass(lanes, row.statement?.session ?? row.cards[0]?.session ?? "")}`}>
              <span class="sr">
                Part {cause} of {causes.length} of the reason.
              </span>
            </span>
          )}
        </>
      );
    },
    heading: (
      <div class="order-banner minor">
        <KindMark kind={choice.kind} />
        <div>
          <p class="claim-text">{choice.title}</p>
          {choice.reason && (
            <p class="reason">
              {choice.reason.text}{" "}
              {turns.length > 0 && (
                <span>
                  {turns.length > 1 ? "Steps" : "Step"} {list(turns)}.
                </span>
              )}
            </p>
          )}
          {choice.order.raced && <p>This order is raced, so the replay may go the other way.</p>}
          <div class="cluster">
            {buttons}
            <Link onClick={() => setInFull(!isInFull)}>{isInFull ? "Show in outline" : "Show in full"}</Link>
            {buttons && <Link onClick={() => openPicture({ title: pictureTitle, run, lanes, choice })}>Picture</Link>}
          </div>
        </div>
      </div>
    ),
    summary: !isInFull && folded.size > 0 && (
      <p class="outline-notes cluster aside">
        {[...variables].map(([session, values]) => (
          <span>
            <Named lanes={lanes} name={session}>
              <code>{[...values].map(([name, value]) => `:${name} = ${value}`).join(", ")}</code>
            </Named>
          </span>
        ))}
        <span>{count(folded.size, "step")} without a query folded</span>
      </p>
    ),
  };
}
