import type { Room } from "../generated/protocol";
import { PageContext } from "../live/context";
import { list } from "../run/words";
import { Pill } from "../ui/Button";
import { Following } from "./Following";
import { OwnScreen, roomOptions } from "./OwnScreen";
import { Pairing } from "./Pairing";
import { type InRoom, RoomNotice, useSharedRun } from "./shell";

function describePlace({ mode, run, stage, voting, cast: people = [], you }: Room): string {
  if (mode === "practise") return "Practising alone";
  if (run === stage) return "Following";
  if (mode === "follow") return voting ? "A poll is open" : "In your own copy";
  const partners = people.filter(({ id }) => id !== you?.id).map(({ name, away }) => (away ? `${name} (away)` : name));
  return partners.length > 0 ? `Paired with ${list(partners)}` : "Waiting for a partner";
}

/** A learner's page: a bar that says where they are, over the screen of the room's mode. */
export function Learner({ inRoom }: { inRoom: InRoom }) {
  const { client, room, lesson } = inRoom;
  const { mode, run, you } = room;
  const shared = useSharedRun(inRoom);
  const isFollowing = run === room.stage;
  const comeBack = () => client.ask({ op: "return" });
  const ending = lesson.steps.length > 0 ? "You have finished" : "Type into a session";
  const onward =
    mode === "follow" && !lesson.unmet ? { label: "Back to the trainer", go: comeBack } : { label: ending };
  const options = { ...roomOptions("learner"), onward, hasPassed: you?.passed ?? false };

  const screen = () => {
    if (lesson.unmet) return <OwnScreen key={run} inRoom={inRoom} shared={shared} />;
    if (isFollowing) return <Following key={run} inRoom={inRoom} shared={shared} />;
    if (mode === "pair") return <Pairing key={run} inRoom={inRoom} shared={shared} />;
    return <OwnScreen key={run} inRoom={inRoom} shared={shared} />;
  };
  return (
    <div class="room" data-mode={mode}>
      <div class="room-bar">
        <p>
          <b role="status">{lesson.unmet ? "On your own for this one" : describePlace(room)}</b>{" "}
          <span>
            <bdi>{you?.name}</bdi> · {room.code}
          </span>
        </p>
        {mode === "follow" && !lesson.unmet && (
          <Pill onClick={isFollowing ? () => client.ask({ op: "fork" }) : comeBack}>
            {isFollowing ? "Fork a copy" : "Come back"}
          </Pill>
        )}
        <Pill data-on={you?.wants_help || undefined} onClick={() => client.ask({ op: "help", on: !you?.wants_help })}>
          {you?.wants_help ? "Lower hand" : "Raise hand"}
        </Pill>
      </div>
      <RoomNotice inRoom={inRoom} />
      <PageContext.Provider value={options}>{screen()}</PageContext.Provider>
    </div>
  );
}
