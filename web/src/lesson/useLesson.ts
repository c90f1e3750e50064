import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { markFinished } from "../course/progress";
import type { Lesson } from "../generated/lesson";
import type { RunView } from "../live/useRun";
import { type Choice, isReplayOf } from "../orders/choice";
import { lastBegun, statementsOf } from "../run/state";
import { useDelay } from "../ui/hooks";
import { type Guesses, guessAt, withGuess, withJudged } from "./guesses";
import { movesFor, opFor, predictionAt, preparedFork, progressOf, storiesSoFar, type Upcoming } from "./progress";

/** Play's pauses: after a step, and after one that brought a story to read. */
const stepPauseMs = 1200;
const storyPauseMs = 3000;

/** What a learner has done in a lesson, beside its run. */
export interface Notes {
  guesses: Guesses;
  /** How many steps had run when the run was last the lesson's own. */
  returnTo: number;
  /** The order from the picture that is on show. */
  order?: Choice;
  /** The run's steps are an order's, and the learner has run none since. */
  isWatched?: boolean;
}

/** What a learner can do with a lesson, on top of its run. */
export function useLesson(lesson: Lesson, view: RunView, initial: Notes = { guesses: {}, returnTo: 0 }) {
  const { run, shown, isPast, isBusy, status, act } = view;
  const progress = progressOf(lesson, shown);
  const { next, question } = progress;
  const [guesses, setGuesses] = useState(initial.guesses);
  const [isPlaying, setPlaying] = useState(false);
  /** Play was pressed during a replay, so the step that it runs at once is yet to come. */
  const [isStepDue, setStepDue] = useState(false);

  // An order from the picture is on show until the run becomes anything else.
  const [order, setOrder] = useState(initial.order);
  const hasLeftOrder = order !== undefined && !isBusy && !isReplayOf(run, order);
  useLayoutEffect(() => {
    if (hasLeftOrder) setOrder(undefined);
  }, [hasLeftOrder]);

  // Watching an order is not working through the lesson.
  const [isWatched, setWatched] = useState(initial.isWatched ?? order !== undefined);
  useLayoutEffect(() => {
    if (!isWatched) setGuesses((before) => withJudged(before, lesson, shown));
  }, [isWatched, shown.ready, shown.rows.length]);

  // Markdown in the playground has no id, and is no part of the course.
  const hasFinished = progress.isFinished && progress.done > 0 && !isWatched && lesson.id !== "";
  useLayoutEffect(() => {
    // Progress is kept by file, so only the last part counts.
    if (hasFinished && lesson.part === lesson.parts) markFinished(lesson.id);
  }, [hasFinished]);

  const whole = progressOf(lesson, run);
  const returnTo = useRef(initial.returnTo);
  if (whole.isOnScript && !isWatched) returnTo.current = whole.reached;
  // A room may hand over a run that has left the script already.
  else if (!isWatched)
    returnTo.current ||= statementsOf(run).filter(({ step, off_script }) => step !== undefined && !off_script).length;

  const runStep = (step: Upcoming, isSlow?: boolean) => {
    if (isBusy) return;
    setWatched(false);
    void act(opFor(step, isSlow));
  };
  const canAdvance = isPast || (next !== undefined && status !== "recorded");
  const advance = () => {
    if (isBusy) return;
    if (isPast) view.goTo(shown.rows.length + 1);
    else if (next) runStep(next);
  };

  const storyCount = storiesSoFar(lesson, progress).length;
  const storiesAtLastStep = useRef(0);
  const playStep = () => {
    storiesAtLastStep.current = storyCount;
    advance();
  };
  const mustStop = !canAdvance || question !== undefined || view.notice !== undefined;
  useLayoutEffect(() => {
    if (isBusy) return;
    if (isStepDue) {
      setStepDue(false);
      if (status === "live") playStep();
    } else if (mustStop) setPlaying(false);
  }, [isPlaying, isBusy, isStepDue, mustStop]);
  const pauseMs = storyCount > storiesAtLastStep.current ? storyPauseMs : stepPauseMs;
  useDelay(isPlaying && !isBusy && !mustStop, pauseMs, playStep, [shown.rows.length]);

  /** Whatever the learner does by hand ends Play. */
  const byHand =
    <Args extends unknown[], Result>(action: (...args: Args) => Result) =>
    (...args: Args) => {
      setPlaying(false);
      setStepDue(false);
      return action(...args);
    };

  const checked = lastBegun(shown)?.checked;
  const answered = predictionAt(lesson, checked?.step);
  const guess = next && question && guessAt(guesses, lesson, shown, next.index);
  const forget = () => {
    setGuesses({});
    setWatched(false);
  };
  const fork = whole.isOnScript && !isWatched && status === "live" ? preparedFork(shown) : undefined;
  return {
    progress,
    canAdvance,
    isPlaying,
    hasFinished,
    isOffScript: lesson.steps.length > 0 && (!whole.isOnScript || (isWatched && !isBusy)),
    order,
    notes: { guesses, returnTo: returnTo.current, order, isWatched },
    /** The view for the stage and the inputs. */
    view: { ...view, act: byHand(act), goTo: byHand(view.goTo) },
    guess,
    answer: checked &&
      answered && {
        prediction: answered,
        guess: guessAt(guesses, lesson, shown, checked.step).choice,
        choice: checked.choice ?? -1,
      },
    whatIf: fork && { session: fork.session, run: byHand(() => view.replay(fork.rowCount, fork.moves)) },
    setGuess(choice: number) {
      if (next && question?.choices[choice] && !guess?.isJudged)
        setGuesses(withGuess(guesses, shown, next.index, choice));
    },
    togglePlay() {
      setPlaying(!isPlaying && canAdvance);
      if (isPlaying) return;
      // A page replays by itself after a lost connection. Play does the same then as a moment before or after.
      if ((status === "replaying" || status === "starting") && !view.isPending) setStepDue(true);
      else playStep();
    },
    advance: byHand(advance),
    runStep: byHand(runStep),
    back: byHand(() => view.goTo(shown.rows.length - 1)),
    replayOrder: byHand((choice: Choice) => {
      setOrder(choice);
      setWatched(true);
      void view.replay(0, choice.order.moves);
    }),
    returnToLesson: byHand(async () => {
      if (!(await view.replay(0, movesFor(lesson, returnTo.current)))) return;
      setOrder(undefined);
      setWatched(false);
    }),
    /** For a run that is started over by other means. */
    forget: byHand(forget),
    startOver: byHand(() => {
      forget();
      view.startOver();
    }),
  };
}

export type LessonState = ReturnType<typeof useLesson>;
