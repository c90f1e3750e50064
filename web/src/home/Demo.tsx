import { useState } from "preact/hooks";
import type { Lesson } from "../generated/lesson";
import { Prose } from "../lesson/Prose";
import { opFor, progressOf } from "../lesson/progress";
import { PlannedCard, PlannedRow } from "../lesson/UpNext";
import type { RunClient } from "../live/client";
import { RunStage } from "../live/RunStage";
import { Status } from "../live/Status";
import { useRun } from "../live/useRun";
import { Inputs } from "../stage/Inputs";
import { lanesOf } from "../stage/lanes";
import { Button, Link } from "../ui/Button";
import { useDelay } from "../ui/hooks";
import { Icon } from "../ui/Icon";

/** Between the steps of one block, so that the eye can follow. */
const stepPauseMs = 600;
/** As many of the coming steps as fit the box. */
const maxPlanned = 3;

/** No story says this, since an export plays the same story with no inputs. */
const invitation = "<p>Now type SQL of your own, in any session.</p>";

/** A scenario on the home page. One click runs a whole block, and nothing is asked. */
export function Demo({ lesson, client }: { lesson: Lesson; client: RunClient }) {
  const view = useRun(client);
  const { run, status, isBusy } = view;
  const lanes = lanesOf(run, lesson.sessions);
  const { next, upcoming, reached, done, turn, isOnScript } = progressOf(lesson, run);
  const block = lesson.blocks.find(({ end }) => reached < end);

  const [goal, setGoal] = useState(0);
  const isPlaying = next !== undefined && !next.isFinishing && next.index < goal && !view.notice;
  const step = () => next && view.act(opFor(next));
  useDelay(isPlaying && !isBusy, stepPauseMs, step, [done]);

  const isDisabled = isBusy || isPlaying;
  const startOver = () => {
    setGoal(0);
    client.close();
  };
  const onClick = () => {
    if (!next) return startOver();
    setGoal(block?.end ?? 0);
    void step();
  };

  const planned = lesson.steps.slice(reached, reached + maxPlanned).map((step, index) => (
    <PlannedRow lanes={lanes} next={step} turn={turn + index}>
      <PlannedCard lanes={lanes} step={step} isNext>
        <span class="sr">Yet to run</span>
      </PlannedCard>
    </PlannedRow>
  ));
  return (
    <>
      <div class="demo-bar">
        <div aria-live="polite">
          {isOnScript ? (
            <Prose key={block?.first} html={block?.story ?? lesson.closing + invitation} lanes={lanes} isCurrent />
          ) : (
            <div class="prose">
              <p>
                The run is yours now, so the story stops here. Go on as you like, or{" "}
                <Link onClick={startOver}>go back to the story</Link>.
              </p>
            </div>
          )}
        </div>
        <Button class={next ? "button primary" : "button"} isOff={isDisabled} onClick={onClick}>
          {next && <Icon name="play" />}
          {!next ? "Start over" : done === 0 || (isDisabled && block?.first === 0) ? "Run it" : "Run next"}
        </Button>
      </div>
      <RunStage
        view={view}
        lanes={lanes}
        isRaw={false}
        steps={upcoming}
        marksTyped
        onSelect={undefined}
        upcoming={planned}
      >
        <Inputs view={view} lanes={lanes} />
      </RunStage>
      <p class="demo-status">{status === "idle" ? "Runs on a real PostgreSQL of your own" : <Status view={view} />}</p>
    </>
  );
}
