// A guess belongs to the run in which it was made, and stands once its step has run there.

import type { Lesson } from "../generated/lesson";
import type { Statement } from "../generated/protocol";
import { goesOn, type Run, statementsOf } from "../run/state";
import { predictionAt } from "./progress";

/** Choices by where they were made: under an `openKey` until their step runs, and from then on under a `judgedKey`. */
export type Guesses = Record<string, number>;

const noGuess = -1;

/** Typed SQL leaves a guess open. Steps in another order make another run. */
function openKey(before: Statement[], step: number): string {
  const order = before.flatMap((statement) => statement.step ?? []);
  return order.length === step && order.every((ran, index) => ran === index) ? String(step) : `${order}>${step}`;
}

/** All that the answer depends on. Slow motion is no part of that. */
function judgedKey(lesson: Lesson, before: Statement[], step: number): string {
  const history = before.filter(({ sql }) => !goesOn(sql)).map(({ session, sql }) => [session, sql]);
  return JSON.stringify([lesson.setup, history, lesson.steps[step], predictionAt(lesson, step)?.question]);
}

/** The guess about a step that has run in `run`, or is next in it. */
export function guessAt(guesses: Guesses, lesson: Lesson, run: Run, step: number) {
  const statements = statementsOf(run);
  const at = statements.findIndex((statement) => statement.step === step);
  const before = at < 0 ? statements : statements.slice(0, at);
  const judged = guesses[judgedKey(lesson, before, step)];
  const choice = judged ?? (at < 0 ? guesses[openKey(before, step)] : undefined);
  return { choice: choice === noGuess ? undefined : choice, isJudged: judged !== undefined };
}

export function withGuess(guesses: Guesses, run: Run, step: number, choice: number): Guesses {
  return { ...guesses, [openKey(statementsOf(run), step)]: choice };
}

/** Closes the question of each step that has run, guessed or not. */
export function withJudged(guesses: Guesses, lesson: Lesson, run: Run): Guesses {
  return statementsOf(run).reduce((sofar, { step }, index, statements) => {
    if (step === undefined || !predictionAt(lesson, step)) return sofar;
    const before = statements.slice(0, index);
    const key = judgedKey(lesson, before, step);
    const { [openKey(before, step)]: choice = noGuess, ...others } = sofar;
    return key in sofar ? sofar : { ...others, [key]: choice };
  }, guesses);
}
