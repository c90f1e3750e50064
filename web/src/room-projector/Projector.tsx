import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useShortcuts } from "../lesson/keys";
import { Prose } from "../lesson/Prose";
import { opFor } from "../lesson/progress";
import { UnmetNote, VariantNote } from "../lesson/Setup";
import { UpNext } from "../lesson/UpNext";
import type { RunClient } from "../live/client";
import { latest } from "../live/playback";
import { Notice } from "../live/Status";
import { type Choice, isReplayOf } from "../orders/choice";
import { useOrderView } from "../orders/useOrderView";
import { PollView, pollsAt } from "../room/Poll";
import { invitation, lookingBack } from "../room/presenting";
import { type InRoom, RoomNotice, useSharedRun } from "../room/shell";
import { Worker } from "../room/Worker";
import { useWatched } from "../room/watched";
import { list } from "../run/words";
import { Stage } from "../stage/Stage";
import { usePreference } from "../ui/hooks";
import { Invitation } from "./Invitation";
import { recentRows } from "./recent";
import { useFittingRows } from "./useFittingRows";

const modeWords = { follow: "", pair: "Work in pairs", practise: "Work on your own" };

export function Projector({ inRoom }: { inRoom: InRoom }) {
  const shared = useSharedRun(inRoom);
  return <Showing key={inRoom.room.run} inRoom={inRoom} shared={shared} />;
}

function Showing({ inRoom, shared }: { inRoom: InRoom; shared: RunClient }) {
  const { room } = inRoom;
  const { view, lesson, run, lanes, progress, checked } = useWatched(inRoom, shared);
  const isStage = room.run === room.stage;
  const [isDark, setDark] = usePreference("projector-dark");
  const [isInviting, setInviting] = useState(false);
  const place = run.rows.length;
  useLayoutEffect(() => setInviting(false), [place]);
  // Whatever runs, the class should see it.
  const isRecorded = view.status === "recorded";
  useLayoutEffect(() => view.goTo(isRecorded ? 0 : latest), [view.run.rows.length]);

  const forward = () => {
    if (view.isPast) view.goTo(place + 1);
    else if (isStage && progress.next && !view.isBusy) void view.act(opFor(progress.next));
  };
  const back = () => view.goTo(place - 1);
  const toggleFullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  const tools: [key: string, label: string, action: () => void][] = [
    ["j", isInviting ? "Hide the QR code" : "Show the QR code", () => setInviting(!isInviting)],
    ["d", isDark ? "Light" : "Dark", () => setDark(!isDark)],
    ["f", "Full screen", toggleFullScreen],
  ];
  const [hasShortcuts] = usePreference("shortcuts");
  const letters = hasShortcuts ? Object.fromEntries(tools.map(([key, , action]) => [key, action])) : {};
  useShortcuts({ PageDown: forward, ArrowRight: forward, PageUp: back, ArrowLeft: back, ...letters }, true, () =>
    setInviting(false),
  );
  const [chosen, setChosen] = useState<Choice>();
  useLayoutEffect(() => {
    lookingBack.onmessage = ({ data }) => {
      if (data.run !== room.run) return;
      view.goTo(data.rowCount);
      setChosen(data.order);
    };
  });
  // An outline would be too small to read from the back of a room.
  const order = chosen && isReplayOf(view.run, chosen) ? chosen : undefined;
  const { heading, besideRow } = useOrderView(view, lanes, order, null);

  const { answered, coming } = isStage && room.mode === "follow" ? pollsAt(room, lesson, run) : {};
  const polls = [answered, coming?.closed ? undefined : coming].filter((poll) => poll !== undefined);
  const hasBegun = (isRecorded ? run : view.run).rows.length > 0;
  const isWelcome = isInviting || (isStage && !hasBegun && !room.scenario);
  const body = useRef<HTMLDivElement>(null);
  const lastRows = useFittingRows(body, [run.rows.at(-1), polls.length, isWelcome, order]);
  const recent = recentRows(run, lastRows);
  const caption = isStage ? modeWords[room.mode] : `${list(room.cast?.map(({ name }) => name) ?? [])}’s run`;

  const content = () => {
    if (isWelcome) return <Invitation inRoom={inRoom} />;
    if (checked && !hasBegun) {
      return (
        <div class="projected-task panel">
          {!room.check && <Prose html={lesson.blocks[0]?.story ?? ""} lanes={lanes} isCurrent />}
          <Worker {...checked} />
        </div>
      );
    }
    return (
      <Stage
        run={run}
        lanes={lanes}
        heading={heading}
        besideRow={besideRow}
        showsRow={(row) => recent.has(row)}
        prologue={<VariantNote lesson={lesson} variant={run.variant} />}
        nowLabel={view.isPast && !isRecorded ? "Then" : "Now"}
        ownSessions={[]}
        onCancel={view.isPast || isRecorded ? undefined : () => {}}
        upcoming={
          !order && <UpNext lanes={lanes} progress={{ ...progress, upcoming: progress.next ? [progress.next] : [] }} />
        }
      >
        <Notice view={view} />
        <UnmetNote lesson={lesson} />
      </Stage>
    );
  };
  return (
    <div class="projector" data-theme={isDark ? "dark" : "light"}>
      <header class="cluster">
        <h1>{isWelcome ? "Join the room" : lesson.title}</h1>
        {!isWelcome && caption && <p class="caption">{caption}</p>}
        {!isWelcome && (
          <p class="address">
            Join at <b>{invitation(inRoom).address}</b>
          </p>
        )}
      </header>
      <RoomNotice inRoom={inRoom} />
      <div class="projected" ref={body}>
        {!isWelcome && checked && hasBegun && (
          <div class="projected-task beside panel">
            <Worker {...checked} />
          </div>
        )}
        {content()}
        {!isWelcome && isStage && !hasBegun && !room.check && <Invitation inRoom={inRoom} />}
      </div>
      {!isWelcome && polls.length > 0 && (
        <div class="projected-polls">
          {polls.map((poll) => (
            <PollView key={poll.step} poll={poll} room={room} />
          ))}
        </div>
      )}
      <footer class="cluster">
        <span>{lesson.steps.length > 0 && `Step ${progress.done} of ${lesson.steps.length}`}</span>
        {tools.map(([key, label, action]) => (
          <button type="button" aria-keyshortcuts={key} onClick={action}>
            <kbd>{key.toUpperCase()}</kbd> {label}
          </button>
        ))}
      </footer>
    </div>
  );
}
