import { Answer, Question } from "../lesson/Prediction";
import { Icon } from "../ui/Icon";
import type { PlaygroundState } from "./usePlayground";

function primaryLabel({ steeredView: view, state: { progress } }: PlaygroundState): string {
  if (view.status === "replaying") return "Running…";
  if (view.isPast) return "Forward";
  if (progress.isFinished) return "No step left";
  if (!progress.next) return "Every step is waiting";
  return progress.done === 0 ? "Run first step" : "Run next step";
}

/** Steps through the editor's scenario. `onRun` is told whenever something is about to run. */
export function Controls({ play, onRun }: { play: PlaygroundState; onRun(): void }) {
  const { state, steeredView: view } = play;
  const { question, next } = state.progress;
  // A fault without a line may be a server that was out of reach, which is worth another try.
  const isBroken = play.reading.fault?.line !== undefined;
  const button = (label: string, isOn: boolean, action: () => void) => (
    <button type="button" class="button" aria-disabled={!isOn} onClick={() => isOn && action()}>
      {label}
    </button>
  );
  const running = (action: () => void) => () => {
    if (!isBroken) onRun();
    action();
  };
  const onSubmit = (event: Event) => {
    event.preventDefault();
    running(state.advance)();
  };
  return (
    <form class="dock" aria-label="Steps" onSubmit={onSubmit}>
      <div aria-live="polite">{state.answer && <Answer {...state.answer} />}</div>
      {question && <Question key={next?.index} prediction={question} guess={state.guess} onGuess={state.setGuess} />}
      <div class="controls">
        {button("Back", view.shown.rows.length > 0, () => state.goTo(view.shown.rows.length - 1))}
        {button(
          state.isPlaying ? "Pause" : "Play",
          state.isPlaying || (state.canAdvance && !isBroken),
          running(state.togglePlay),
        )}
        {button("Run all", !isBroken && view.status !== "replaying", running(play.runAll))}
        <button type="submit" class="button primary" aria-disabled={view.isBusy || isBroken || !state.canAdvance}>
          <span>{primaryLabel(play)}</span>
          <Icon name="right" />
        </button>
      </div>
    </form>
  );
}
