// What the three pages of a room have in common.

import { type ComponentChildren, render } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { AttachableRun } from "../attach/AttachableRun";
import type { Lesson } from "../generated/lesson";
import type { Room } from "../generated/protocol";
import { emptyLesson } from "../lesson/progress";
import { Banner } from "../ui/Banner";
import { element, takeOver } from "../ui/element";
import { siteURL } from "../ui/site";
import { code, roomSocketURL } from "./addresses";
import type { RoomClient, RoomState } from "./client";
import { SharedRun } from "./SharedRun";

/** A room's state once this browser is in it. */
export interface InRoom extends RoomState {
  client: RoomClient;
  room: Room;
  lesson: Lesson;
}

/** What a room with no scenario shows. */
const story = "<p>No scenario is open. Whatever is typed into a session runs on a real PostgreSQL.</p>";
const playground: Lesson = {
  ...emptyLesson,
  title: "Playground",
  sessions: [{ name: "A" }, { name: "B" }],
  blocks: [{ story, first: 0, end: 0 }],
};

interface Pages {
  inside(inRoom: InRoom): ComponentChildren;
  /** For a browser that has no right to the seat. */
  outside(state: RoomState): ComponentChildren;
}

export function renderRoomPage(client: RoomClient, { inside, outside }: Pages): void {
  const screen = element("screen");
  const Page = ({ state }: { state: RoomState }) => {
    const { phase, room, notice } = state;
    if (phase === "seated" && room) return inside({ ...state, client, room, lesson: state.lesson ?? playground });
    if (phase === "outside" || phase === "removed") return outside(state);
    if (phase === "connecting") return notice && <Message title="Waiting to get in">{notice}</Message>;
    return (
      <Message title={phase === "deleted" ? "This room has been deleted" : "No such room"}>
        {phase === "missing" && "The code may be mistyped, or the room deleted or expired. "}
        <a href={siteURL("rooms")}>Join or open another room</a>, or <a href={siteURL()}>go on with the course</a>.
      </Message>
    );
  };
  takeOver(screen, null);
  client.subscribe((state) => render(<Page state={state} />, screen));
}

export function Message({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="document" role="alert">
      <p class="cap">Room {code}</p>
      <h1>{title}</h1>
      <p class="prose">{children}</p>
    </div>
  );
}

/** The run that the room wants this seat to look at. Key what shows it by `room.run`. */
export function useSharedRun({ client, room, lesson, connections }: InRoom): AttachableRun {
  const url = roomSocketURL(`ws/runs/${room.run}`, client.seat);
  // What the server cannot run, each browser plays by itself.
  const open = () => (lesson.unmet ? new AttachableRun({ recording: lesson.recording ?? [] }) : new SharedRun(url));
  const opened = useMemo(() => ({ shared: open(), connections }), [room.run]);
  useLayoutEffect(() => () => opened.shared.close(), [opened]);
  // Whatever broke the room's socket may have broken this one without a word.
  useLayoutEffect(() => {
    if (connections !== opened.connections && opened.shared instanceof SharedRun) opened.shared.reconnect();
  }, [connections]);
  return opened.shared;
}

/** A lost connection, or an op that the room refused. */
export function RoomNotice({ inRoom: { client, isConnected, notice } }: { inRoom: InRoom }) {
  return (
    <div class="room-notices">
      {!isConnected && <Banner text="Reconnecting… Your place is kept." tone="notice" />}
      {notice && <Banner text={notice} tone="notice" onDismiss={() => client.set({ notice: undefined })} />}
    </div>
  );
}
