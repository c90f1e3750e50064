import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Lesson } from "../generated/lesson";
import { emptyLesson, opFor, progressOf, type Upcoming } from "../lesson/progress";
import { UpNext } from "../lesson/UpNext";
import { Notice, Status } from "../live/Status";
import { cancelIn, type PlaybackView, type RunActions } from "../live/useRun";
import type { Run } from "../run/state";
import { Inputs } from "../stage/Inputs";
import { lanesOf } from "../stage/lanes";
import { Pauses } from "../stage/Pauses";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Board } from "./Board";

interface Props {
  scenario: Pick<Lesson, "sessions" | "steps">;
  /** The steps to play. Those before them have run. */
  first: number;
  end: number;
  view: PlaybackView;
  /** Given if the run is on a server. */
  actions?: RunActions;
  /** Stands in the bar, after the status. */
  children?: ComponentChildren;
}

/** How many rows it took to run the steps before this one. */
export function rowsBefore(run: Run, step: number): number {
  return run.rows.findLastIndex((row) => (row.statement?.step ?? step) < step) + 1;
}

/** Steps through part of a scenario, recorded or live. The buttons are on top, where stepping never moves them. */
export function Player({ scenario, first, end, view, actions, children }: Props) {
  const { run, shown, isPast, isBusy } = view;
  const lanes = lanesOf(run, scenario.sessions);
  const progress = progressOf({ ...emptyLesson, steps: scenario.steps.slice(0, end) }, shown);
  const isFinished = progress.isFinished && end === scenario.steps.length;
  const earlierRows = rowsBefore(run, first);
  // The earlier rows are not shown, so they must never be stepped through again.
  const live = actions && { ...view, ...actions, startOver: () => void actions.replay(earlierRows) };
  const canAdvance = isPast || (!!live && progress.next !== undefined);
  const canGoBack = shown.rows.length > earlierRows;

  const runStep = (step: Upcoming, isSlow?: boolean) => isBusy || live?.act(opFor(step, isSlow));
  const advance = () => {
    if (isBusy) return;
    if (isPast) view.goTo(shown.rows.length + 1);
    else if (!live) view.goTo(earlierRows);
    else if (progress.next) runStep(progress.next);
    else live.startOver();
  };
  const back = () => canGoBack && view.goTo(shown.rows.length - 1);
  const onKeyDown = (event: KeyboardEvent) => {
    const action = { ArrowRight: () => canAdvance && advance(), ArrowLeft: back }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };

  const [isRunningAll, setRunningAll] = useState(false);
  useLayoutEffect(() => {
    if (!isRunningAll || isBusy) return;
    if (canAdvance && !view.notice) advance();
    else setRunningAll(false);
  }, [isRunningAll, isBusy, shown.rows.length]);

  return (
    <>
      <div class="bar cluster">
        <button type="button" class="button primary" aria-disabled={isBusy} onClick={advance} onKeyDown={onKeyDown}>
          {canAdvance ? "Next step" : "Start over"}
          {canAdvance && <Icon name="right" />}
        </button>
        <button type="button" class="button" aria-disabled={!canGoBack} onClick={back} onKeyDown={onKeyDown}>
          Back
        </button>
        <Button isOff={!canAdvance} onClick={() => setRunningAll(true)}>
          All steps
        </Button>
        <Status view={view} />
        {children}
      </div>
      <Board
        run={shown}
        lanes={lanes}
        earlierRows={earlierRows}
        onCancel={live && cancelIn(live)}
        upcoming={<UpNext lanes={lanes} progress={{ ...progress, isFinished }} onRun={live && runStep} />}
      >
        {live && (
          <>
            <Notice view={live} />
            <Pauses view={live} lanes={lanes} steps={progress.upcoming} />
            <Inputs view={live} lanes={lanes} />
          </>
        )}
      </Board>
    </>
  );
}
