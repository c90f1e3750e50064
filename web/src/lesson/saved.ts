// A lesson's run and guesses, kept in the tab so that a reload or Back returns to them.

import { useLayoutEffect, useState } from "preact/hooks";
import type { Lesson } from "../generated/lesson";
import type { RunView } from "../live/useRun";
import { emptyRun, type Run } from "../run/state";
import { useLatest } from "../ui/hooks";
import { keysIn, load, save } from "../ui/storage";
import type { Notes } from "./useLesson";

/** The version must change whenever the shape of `Saved` does, which includes that of `Run`. */
const prefix = "lockstep.lesson.v1:";
const savePauseMs = 250;

interface Saved {
  /** What the run and the guesses depend on. Prose is no part of it. */
  script: string;
  run: Run;
  place: number;
  notes: Notes;
}

const keyOf = ({ id, part }: Lesson) => `${prefix}${id}:${part}`;

export function scriptOf({ setup, steps, blocks, servers }: Lesson): string {
  return JSON.stringify([
    setup,
    steps,
    blocks.flatMap(({ first, prediction }) => (prediction ? [first, prediction] : [])),
    ...(servers ? [servers] : []),
  ]);
}

export function loadSaved(lesson: Lesson): Saved | undefined {
  const isValid = ({ run, notes }: Saved) => Array.isArray(run.rows) && typeof notes.guesses === "object";
  return load("sessionStorage", keyOf(lesson), isValid);
}

/** If the storage is full, the other lessons of this tab make room. */
function store(lesson: Lesson, saved: Saved | undefined): boolean {
  if (save("sessionStorage", keyOf(lesson), saved)) return true;
  for (const key of keysIn("sessionStorage")) {
    if (key.startsWith(prefix) && key !== keyOf(lesson)) save("sessionStorage", key, undefined);
  }
  return save("sessionStorage", keyOf(lesson), saved);
}

function runToSave(lesson: Lesson, view: RunView): Run {
  // A recorded page has its run already, and a run that is starting over is about to be empty.
  if (lesson.recording || view.status === "starting") return emptyRun;
  return view.status === "recorded" ? view.shown : view.run;
}

/** If `isOn`, saves after each change and as the page is left. Gives false while there is something that the browser would not store. */
export function useSaving(lesson: Lesson, view: RunView, notes: Notes, isOn: boolean): boolean {
  const [isSaved, setSaved] = useState(true);
  const write = useLatest(() => {
    if (!isOn) return;
    const run = runToSave(lesson, view);
    const isWatching = lesson.recording && view.place > 0;
    const isEmpty = run.rows.length === 0 && !isWatching && Object.keys(notes.guesses).length === 0;
    const saved = isEmpty ? undefined : { script: scriptOf(lesson), run, place: view.place, notes };
    setSaved(store(lesson, saved) || isEmpty);
  });
  useLayoutEffect(() => addEventListener("pagehide", () => write.current()), []);
  useLayoutEffect(() => {
    const timer = setTimeout(() => write.current(), savePauseMs);
    return () => clearTimeout(timer);
  }, [view.run, view.place, notes.guesses, notes.order, notes.isWatched]);
  return isSaved;
}
