import type { Shortcuts } from "../lesson/keys";
import { Answer, Question } from "../lesson/Prediction";
import { useLesson } from "../lesson/useLesson";
import { useSheets } from "../lesson/useSheets";
import { laneOf } from "../stage/cast";
import { Icon } from "../ui/Icon";
import type { SharedRun } from "./SharedRun";
import { SharedScreen } from "./SharedScreen";
import type { Seated } from "./seated";
import { useWatched } from "./watched";

/** A run in which each partner has sessions of their own. */
export function Pairing({ seated, shared }: { seated: Seated; shared: SharedRun }) {
  const { you, cast: people } = seated.room;
  const watched = useWatched(seated, shared);
  const { view, lesson, cast } = watched;
  const state = useLesson(lesson, view);
  const sheets = useSheets();
  const { next, question, isFinished } = state.progress;
  const own = you?.sessions ?? [];
  const isYourTurn = next !== undefined && own.includes(next.session);
  const advance = () => isYourTurn && state.advance();

  const label = () => {
    if (isFinished) return lesson.steps.length > 0 ? "That was the last step" : "Type into your session";
    if (!next) return "Every step is waiting";
    if (isYourTurn) return `Run your step as ${next.session}`;
    return `${people?.find((person) => person.sessions?.includes(next.session))?.name ?? next.session}’s turn`;
  };
  const shortcuts: Shortcuts = { ArrowRight: advance };
  for (const choice of question?.choices.keys() ?? []) shortcuts[choice + 1] = () => state.setGuess(choice);

  return (
    <SharedScreen watched={watched} sheets={sheets} own={own} shortcuts={shortcuts}>
      <div class="dock">
        <div aria-live="polite">{state.answer && <Answer {...state.answer} />}</div>
        {question && <Question key={next?.index} prediction={question} guess={state.guess} onGuess={state.setGuess} />}
        <div class="controls">
          <button type="button" class="button narrow" onClick={() => sheets.openInput(laneOf(cast, own[0] ?? ""))}>
            Type SQL
          </button>
          <button
            type="button"
            class={isYourTurn ? "button primary" : "button primary not-yours"}
            ref={sheets.primary}
            aria-disabled={view.isBusy || !isYourTurn}
            onClick={advance}
          >
            <span aria-live="polite">{label()}</span>
            {isYourTurn && <Icon name="right" />}
          </button>
        </div>
      </div>
    </SharedScreen>
  );
}
