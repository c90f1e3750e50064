import { useLayoutEffect } from "preact/hooks";
import { choiceKeys } from "../lesson/keys";
import { Predictions } from "../lesson/Prediction";
import { useLesson } from "../lesson/useLesson";
import { useSheets } from "../lesson/useSheets";
import type { RunClient } from "../live/client";
import { statementsOf } from "../run/state";
import { laneOf } from "../stage/lanes";
import { Icon } from "../ui/Icon";
import { PartnerNews } from "./PartnerNews";
import { SharedScreen } from "./SharedScreen";
import type { InRoom } from "./shell";
import { useWatched } from "./watched";

/** A run in which each partner has sessions of their own. */
export function Pairing({ inRoom, shared }: { inRoom: InRoom; shared: RunClient }) {
  const { you, cast: people } = inRoom.room;
  const watched = useWatched(inRoom, shared);
  const { view, lesson, lanes } = watched;
  const state = useLesson(lesson, view);
  const sheets = useSheets();
  const { next, question, isFinished } = state.progress;
  const own = you?.sessions ?? [];
  const isYourTurn = next !== undefined && own.includes(next.session);
  const ownTurn = statementsOf(view.run).findLast(({ session }) => own.includes(session))?.turn;
  // Either partner can start over, and the guesses were about the run before.
  useLayoutEffect(state.forget, [inRoom.room.restart?.count]);
  const advance = () => isYourTurn && state.advance();

  const label = () => {
    if (isFinished) return lesson.steps.length > 0 ? "That was the last step" : "Type into your session";
    if (!next) return "Every step is waiting";
    if (isYourTurn && next.isFinishing) return "Finish your statement";
    if (isYourTurn) return `Run your step as ${next.session}`;
    return `${people?.find((person) => person.sessions?.includes(next.session))?.name ?? next.session}’s turn`;
  };
  const shortcuts = { ArrowRight: advance, ...choiceKeys(question, state.setGuess) };

  return (
    <SharedScreen
      watched={watched}
      sheets={sheets}
      own={own}
      shortcuts={shortcuts}
      notices={<PartnerNews room={inRoom.room} ownTurn={ownTurn} />}
    >
      <div class="dock">
        <Predictions state={state} />
        <div class="controls">
          <button type="button" class="button narrow" onClick={() => sheets.openInput(laneOf(lanes, own[0] ?? ""))}>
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
