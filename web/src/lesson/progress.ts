// Where a run stands in its lesson.

import type { Lesson, Prediction, Step } from "../generated/lesson";
import type { Move, Op } from "../generated/protocol";
import { heldSince, isLock } from "../run/locks";
import {
  cardsOf,
  goesOn,
  isPaused,
  isSettled,
  lastBegun,
  lastTurn,
  type Run,
  sessionIn,
  snapshotOf,
  statementsOf,
} from "../run/state";

/** A lesson with nothing in it, to build others from. */
export const emptyLesson: Lesson = {
  id: "",
  title: "",
  part: 1,
  parts: 1,
  sessions: [],
  setup: "",
  steps: [],
  blocks: [],
  closing: "",
};

export interface Upcoming extends Step {
  index: number;
  /** Its session waits or was left running, and the step is no \wait or \cancel. */
  isBlocked: boolean;
  /** It is no step of the lesson, but ends a pause that the reader asked for. Its index is -1. */
  isFinishing?: boolean;
}

export interface Progress {
  /** How many of the lesson's steps have run. */
  done: number;
  total: number;
  /** The number that the next turn will get. */
  turn: number;
  /** The first step that has not run or is still in slow motion, or the number of steps. */
  reached: number;
  /** Each session's next step, in the lesson's order. */
  upcoming: Upcoming[];
  /** The first of those that can run. */
  next?: Upcoming;
  /** About `next`. */
  question?: Prediction;
  isOnScript: boolean;
  isFinished: boolean;
}

export function predictionAt(lesson: Lesson, step: number | undefined): Prediction | undefined {
  return lesson.blocks.find((block) => block.first === step && block.prediction)?.prediction;
}

export function progressOf(lesson: Lesson, run: Run): Progress {
  const order = statementsOf(run).flatMap((statement) => statement.step ?? []);
  const now = snapshotOf(run);
  const { slowed, isWritten } = pausesIn(lesson, run);
  const upcoming = now.sessions
    .filter(({ name, state }) => state === "paused" && !isWritten.get(name))
    .map(
      ({ name }): Upcoming => ({ session: name, sql: "\\continue", index: -1, isBlocked: false, isFinishing: true }),
    );
  lesson.steps.forEach((step, index) => {
    if (order.includes(index) || upcoming.some((other) => other.session === step.session)) return;
    const state = sessionIn(now, step.session)?.state;
    const isBusy =
      state === "waiting" || (state === "running" && isSettled(run)) || (state === "paused" && !goesOn(step.sql));
    upcoming.push({ ...step, index, isBlocked: isBusy && !/^\\(wait|cancel|crash)\b/.test(step.sql) });
  });
  const next = upcoming.find((step) => !step.isBlocked);
  const unfinished = [...slowed].filter(([name]) => isPaused(now, name) || !isSettled(run)).map(([, step]) => step);
  const unrun = lesson.steps.findIndex((_, index) => !order.includes(index) || unfinished.includes(index));
  return {
    done: order.length,
    total: lesson.steps.length,
    turn: lastTurn(run) + 1,
    reached: unrun < 0 ? lesson.steps.length : unrun,
    upcoming,
    next,
    question: unfinished.length > 0 ? undefined : predictionAt(lesson, next?.index),
    isOnScript: !lastBegun(run)?.statement?.off_script,
    isFinished: upcoming.length === 0 && unrun < 0,
  };
}

/** By session: its step in slow motion, until that is checked, and whether a pause of it would be the lesson's own. */
function pausesIn(lesson: Lesson, run: Run) {
  const slowed = new Map<string, number>();
  const isWritten = new Map<string, boolean>();
  for (const { statement, moves, cards } of run.rows) {
    if (!statement) continue;
    const { session, step, sql } = statement;
    if (step === undefined) {
      if (!sql.startsWith("\\")) isWritten.set(session, false);
    } else {
      if (!/^\\wait\b/.test(sql)) isWritten.set(session, /\\(pause|next)\b/.test(lesson.steps[step]?.sql ?? ""));
      slowed.delete(session);
      if (moves[0]?.pause) slowed.set(session, step);
    }
    if (cards.some((card) => card.checked)) slowed.delete(session);
  }
  return { slowed, isWritten };
}

/** The op that runs an upcoming step, in slow motion if `isSlow`. */
export function opFor({ session, sql, isFinishing }: Upcoming, isSlow?: boolean): Op {
  return isFinishing ? { op: "send", session, sql } : { op: "step", session, pause: isSlow ? "1" : undefined };
}

/** The stories that the learner has reached. A later one would give its surprise away. */
export function storiesSoFar(lesson: Lesson, progress: Progress): string[] {
  const stories = lesson.blocks.filter((block) => block.first <= progress.reached).map((block) => block.story);
  return [...stories, progress.isFinished ? lesson.closing : ""].filter(Boolean);
}

/** The first step of a worker. No order is written from there on. */
function workerStart({ blocks, steps }: Lesson): number {
  return blocks.find((block) => block.worker)?.first ?? steps.length;
}

/** The moves that run the lesson's first steps. Among workers, the server picks one that does not wait. */
export function movesFor(lesson: Lesson, count?: number): Move[] {
  const free = workerStart(lesson);
  return lesson.steps.slice(0, count).map(({ session }, index) => ({ session: index < free ? session : "" }));
}

export interface Fork {
  session: string;
  /** The rows that stay as they were. */
  rowCount: number;
  moves: Move[];
}

/**
 * "What if B had gone first?" Goes back to before the latest waiter's lock was taken, or with no
 * wait to the start, and lets that session do at once all that it had done. It is about two sessions,
 * so it lapses once a third has run something.
 */
export function preparedFork(run: Run): Fork | undefined {
  const cards = cardsOf(run);
  const turning =
    cards.findLast((card) => card.statement && card.wait) ??
    cards.find(
      ({ statement }) =>
        statement && statement.session !== cards[0]?.session && !/^(begin|start|set|\\)/i.test(statement.sql),
    );
  if (!turning || !isLock(turning.wait?.lock)) return undefined;
  const { session, wait } = turning;
  const end = run.rows.findIndex((row) => row.cards.includes(turning)) + 1;
  const rivals = [session, ...(wait?.blockers ?? [cards[0]?.session])];
  if (run.rows.slice(end).some(({ statement }) => statement && !rivals.includes(statement.session))) return undefined;
  const taken = wait ? heldSince(run, wait.blockers[0] ?? "", wait.lock.id, end) : end;
  const rowCount = taken < end ? taken : 0;
  const own = run.rows
    .slice(rowCount, end)
    .filter(({ statement }) => statement?.session === session && statement.step !== undefined);
  return { session, rowCount, moves: own.map(() => ({ session })) };
}
