import { createPortal } from "preact";
import type { Challenge, Lesson } from "../generated/lesson";
import type { RunClient } from "../live/client";
import { useOnward } from "../live/context";
import { Status } from "../live/Status";
import { RawSwitch } from "../live/Toolbar";
import { Button } from "../ui/Button";
import { element } from "../ui/element";
import { Icon } from "../ui/Icon";
import { Brief } from "./Brief";
import { Evidence } from "./Evidence";
import { useChallenge } from "./useChallenge";
import { Verdict } from "./Verdict";

interface Props {
  lesson: Lesson;
  challenge: Challenge;
  client: RunClient;
}

export function ChallengeScreen({ lesson, challenge, client }: Props) {
  const state = useChallenge(lesson, challenge, client);
  const { view, search, hintsShown } = state;
  const onward = useOnward(lesson);

  const tools = state.pane === "lanes" && (
    <>
      <Status view={view} />
      <RawSwitch class="wide" />
    </>
  );
  return (
    <div class="challenge">
      {createPortal(tools, element("toolbar"))}
      <Brief state={state} />
      <div class="dock">
        <div aria-live="polite">{search && <Verdict search={search} isStale={state.isStale} />}</div>
        {!search && state.hasPassed && (
          <p class="finished cap">
            <Icon name="check" />
            You passed this earlier
          </p>
        )}
        <div class="controls">
          {challenge.hints.length > 0 && (
            <Button isOff={hintsShown === challenge.hints.length} onClick={state.showHint}>
              {hintsShown === 0 ? "Hint" : "Next hint"}
            </Button>
          )}
          <Button aria-expanded={state.showsSolution} onClick={state.toggleSolution}>
            Solution
          </Button>
          <button
            type="button"
            class={state.hasPassed ? "button check" : "button check primary"}
            aria-keyshortcuts="Control+Enter"
            onClick={search?.isRunning ? state.stop : state.check}
          >
            <span>{search?.isRunning ? "Stop" : "Check"}</span>
            {!search?.isRunning && (
              <span class="wide" aria-hidden="true">
                <kbd>Ctrl+Enter</kbd>
              </span>
            )}
          </button>
        </div>
        {state.hasPassed && onward.go && (
          <div class="controls">
            <button type="button" class="button primary" onClick={onward.go}>
              <span>{onward.label}</span>
              <Icon name="right" />
            </button>
          </div>
        )}
      </div>
      <Evidence state={state} />
    </div>
  );
}
