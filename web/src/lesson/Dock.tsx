import type { ComponentChildren, Ref } from "preact";
import { type Onward, usePageOptions } from "../live/context";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Predictions } from "./Prediction";
import type { LessonState } from "./useLesson";

interface Props {
  state: LessonState;
  onward: Onward;
  primary?: Ref<HTMLButtonElement>;
  /** Replaces the primary button's usual words. */
  label?: string;
  /** What to say after the last step. */
  finished?: string;
  /** Given when the lesson has shown one order and claims something of them all. */
  onOrders?(): void;
  /** The buttons between Back and the primary one. */
  children: ComponentChildren;
}

function primaryLabel({ view, progress }: LessonState, onward: Onward): string {
  if (view.placeInLine && view.status !== "recorded") return "In line…";
  if (view.status === "replaying") return "Replaying…";
  if (view.isPast && view.status !== "recorded") return "Forward";
  if (progress.isFinished) return onward.label;
  if (!progress.next) return "Every step is waiting";
  if (progress.next.isFinishing) return `Finish ${progress.next.session}’s statement`;
  if (progress.question) return "Run and find out";
  return progress.done === 0 ? "Run first step" : "Run next step";
}

/** The prediction and the one primary button, which stays put so that stepping never moves focus. */
export function Dock({ state, onward, primary, label, finished, onOrders, children }: Props) {
  const { view, progress } = state;
  const { poll } = usePageOptions();
  const leadsOn = progress.isFinished && !view.isPast && onward.go !== undefined;
  const isOff = view.isBusy || !(state.canAdvance || leadsOn);
  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (leadsOn && !view.isBusy) onward.go?.();
    else state.advance();
  };
  return (
    <form class="dock" aria-label="Steps" onSubmit={onSubmit}>
      {poll ? poll(view.shown) : <Predictions state={state} />}
      <div aria-live="polite">
        {state.hasFinished && finished && (
          <p class="finished cap">
            <Icon name="check" />
            {finished}
          </p>
        )}
      </div>
      {onOrders && (
        <div class="orders-offer">
          <p>That was one order of the steps. What about all the others?</p>
          <Button onClick={onOrders}>Try every order</Button>
        </div>
      )}
      <div class="controls">
        <Button isOff={view.shown.rows.length === 0} onClick={state.back}>
          Back
        </Button>
        {children}
        <button type="submit" class="button primary" ref={primary} aria-disabled={isOff}>
          <span>{label ?? primaryLabel(state, onward)}</span>
          <Icon name="right" />
        </button>
      </div>
    </form>
  );
}
