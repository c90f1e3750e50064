import { useState } from "preact/hooks";
import type { AttachableRun } from "../attach/AttachableRun";
import { ChallengeScreen } from "../challenge/ChallengeScreen";
import { LessonScreen } from "../lesson/LessonScreen";
import type { Notes } from "../lesson/useLesson";
import { type PageOptions, usePageOptions } from "../live/context";
import { load, save } from "../ui/storage";
import { code, roomSocketURL, type Seat } from "./addresses";
import type { InRoom } from "./shell";

type Kept = { run: string; notes: Notes };

export function roomOptions(seat: Seat): PageOptions {
  return { ordersURL: roomSocketURL("ws/orders", seat), draftKey: `${code}:${seat}` };
}

/** The course's own screen, for a run that one person drives. The room keeps the run, and the tab the guesses. */
export function OwnScreen({ inRoom: { lesson, room }, shared }: { inRoom: InRoom; shared: AttachableRun }) {
  const key = `lockstep.notes.v1:${usePageOptions().draftKey}`;
  const [kept] = useState(() => load<Kept>("sessionStorage", key, ({ run }) => run === room.run));
  if (lesson.challenge && !lesson.unmet)
    return <ChallengeScreen lesson={lesson} client={shared} challenge={lesson.challenge} />;
  const keep = (notes: Notes) => void save("sessionStorage", key, { run: room.run, notes });
  return <LessonScreen lesson={lesson} client={shared} notes={kept?.notes} onNotes={keep} />;
}
