// A lesson and its run, as those see them who do not drive it alone.

import type { Lesson } from "../generated/lesson";
import type { Person, Ready } from "../generated/protocol";
import { progressOf } from "../lesson/progress";
import type { RunClient } from "../live/client";
import { useRun } from "../live/useRun";
import { emptyRun } from "../run/state";
import { lanesOf } from "../stage/lanes";
import type { InRoom } from "./shell";

/** A challenge has steps only once it has a worker, and its closing would give the solution away. */
function asLesson(lesson: Lesson, ready?: Ready): Lesson {
  if (!lesson.challenge) return lesson;
  const { at } = lesson.challenge;
  const story = [...lesson.blocks.filter((block) => block.first < at), lesson.challenge]
    .map((part) => part.story)
    .join("");
  const steps = ready?.script ?? [];
  return { ...lesson, steps, blocks: [{ story, first: 0, end: steps.length }], closing: "" };
}

/** In a pair, each lane bears its owner's name. */
function namedSessions(lesson: Lesson, people: Person[], you?: Person): Lesson["sessions"] {
  const owned = people.flatMap((person) => person.sessions ?? []);
  const names = new Set([...lesson.sessions.map(({ name }) => name), ...owned.sort()]);
  return [...names].map((name, lane) => {
    const owner = people.find((person) => person.sessions?.includes(name));
    return { name, label: owner ? owner.name + (owner.id === you?.id ? " (you)" : "") : lesson.sessions[lane]?.label };
  });
}

export function useWatched({ lesson: whole, room }: InRoom, shared: RunClient) {
  const own = useRun(shared);
  // The run of a challenge may be the counterexample of an earlier worker.
  const isOutdated = room.check && room.check.worker !== own.run.ready?.worker;
  const view = isOutdated ? { ...own, run: emptyRun, shown: emptyRun, isPast: false } : own;
  const lesson = asLesson(whole, view.run.ready);
  return {
    view,
    lesson,
    run: view.shown,
    lanes: lanesOf(view.run, namedSessions(lesson, room.cast ?? [], room.you)),
    progress: progressOf(lesson, view.shown),
    checked: whole.challenge && (room.check ?? { worker: view.run.ready?.worker ?? whole.challenge.starter }),
  };
}

export type Watched = ReturnType<typeof useWatched>;
