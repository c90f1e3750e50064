import { useState } from "preact/hooks";
import { useShortcuts } from "../lesson/keys";
import { PageContext, type PageOptions } from "../live/context";
import { OwnScreen, roomOptions } from "../room/OwnScreen";
import { lookingBack } from "../room/presenting";
import { type InRoom, RoomNotice, useSharedRun } from "../room/shell";
import { Pill } from "../ui/Button";
import { usePreference } from "../ui/hooks";
import { Desk, openProjector } from "./Desk";
import { TrainersPolls } from "./TrainersPolls";
import { usePlan } from "./usePlan";

/** The trainer's page: the desk, and beside it the course's own screen on the room's stage. */
export function Trainer({ inRoom }: { inRoom: InRoom }) {
  const { client, room, lesson } = inRoom;
  const shared = useSharedRun(inRoom);
  const plan = usePlan(inRoom);
  // In a narrow window the desk covers the stage.
  const [pane, setPane] = useState<"desk" | "stage">("desk");
  const [hasShortcuts] = usePreference("shortcuts");
  useShortcuts({ p: openProjector }, hasShortcuts);

  const options: PageOptions = {
    ...roomOptions("trainer"),
    onward: plan.onward ?? { label: "Choose what comes next" },
    present: (rowCount, order) => lookingBack.postMessage({ run: room.stage, rowCount, order }),
    poll: lesson.unmet ? undefined : (shown) => <TrainersPolls inRoom={inRoom} shared={shared} shown={shown} />,
    hasPassed: room.check?.verdict === "passed",
  };
  const move = (mode: "pair" | "practise") => client.ask({ op: "go", scenario: room.scenario, part: room.part, mode });
  const away = room.board?.filter((row) => row.online && row.run).length ?? 0;
  const doing = {
    follow: away > 0 ? `${away} in a copy of their own` : "Everyone follows you",
    pair: "The room works in pairs",
    practise: "Everyone practises alone",
  };
  return (
    <div class="room trainer" data-pane={pane}>
      <div class="room-bar">
        <p>
          <b role="status">{lesson.unmet ? "Everyone is on their own, with no polls" : doing[room.mode]}</b>
        </p>
        <Pill onClick={() => client.ask({ op: "gather" })}>Bring everyone here</Pill>
        {!lesson.challenge && (
          <Pill onClick={() => move("pair")}>{room.mode === "pair" ? "Pair again" : "Pair up"}</Pill>
        )}
        <Pill aria-pressed={room.mode === "practise"} onClick={() => move("practise")}>
          Practise
        </Pill>
        <button type="button" class="pill pane-switch" onClick={() => setPane(pane === "desk" ? "stage" : "desk")}>
          {pane === "desk" ? "Hide the desk" : "Show the desk"}
        </button>
      </div>
      <RoomNotice inRoom={inRoom} />
      <Desk inRoom={inRoom} plan={plan} />
      <PageContext.Provider value={options}>
        <OwnScreen key={room.run} inRoom={inRoom} shared={shared} />
      </PageContext.Provider>
    </div>
  );
}
