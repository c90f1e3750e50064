import { useState } from "preact/hooks";
import type { BoardRow, Room } from "../generated/protocol";
import type { InRoom } from "../room/shell";
import { verdictWords } from "../room/Worker";
import { count, list } from "../run/words";
import { Link } from "../ui/Button";
import { useNow } from "../ui/hooks";
import { Confirm } from "./Confirm";

const minuteMs = 60_000;
const longSilenceMs = 3 * minuteMs;

const stuckWords = { help: "Hand raised", errors: "Errors in a row", checks: "Checks keep failing" };

/** Why someone may need the trainer, if they may. */
export function troubleOf(row: BoardRow, { room, roomAt }: InRoom, now: number): string | undefined {
  if (row.stuck) return stuckWords[row.stuck];
  const { result } = row;
  const hasFinished = result && (result.steps > 0 ? row.done === result.steps : result.passed);
  const silenceMs = row.idle_ms + now - roomAt;
  const isSilent = room.mode !== "follow" && row.online && !hasFinished && silenceMs >= longSilenceMs;
  return isSilent ? `Quiet for ${Math.floor(silenceMs / minuteMs)} min` : undefined;
}

function placeOf({ id, run, done, sessions, result, verdict }: BoardRow, room: Room): string {
  if (!run) return room.mode === "follow" ? "Following" : "Not paired yet";
  if (room.mode === "follow") return "In a copy of their own";
  const partners = room.board?.filter((other) => other.run === run && other.id !== id).map(({ name }) => name) ?? [];
  const role = sessions ? `${list(sessions)}${partners.length > 0 ? `, with ${list(partners)}` : ""} · ` : "";
  if (!result) return role + (room.scenario ? "Not started" : "In the playground");
  const ending = verdictWords[result.passed ? "passed" : (verdict ?? "failed")];
  if (result.checks) return `${ending} · ${count(result.checks, "check")}`;
  if (verdict) return ending;
  return role + (done === result.steps ? "Finished" : `Step ${done} of ${result.steps}`);
}

/** Where everyone is. Those in trouble come first. */
export function Board({ inRoom }: { inRoom: InRoom }) {
  const { client, room } = inRoom;
  const now = useNow();
  const [leaver, setLeaver] = useState<BoardRow>();
  const rows = (room.board ?? []).map((row) => ({ row, trouble: troubleOf(row, inRoom, now) }));
  rows.sort((a, b) => Number(!a.trouble) - Number(!b.trouble) || Number(b.row.online) - Number(a.row.online));
  return (
    <>
      {rows.length === 0 && <p class="aside">Nobody has joined yet. The projector shows the link and its QR code.</p>}
      <ul class="entries board">
        {rows.map(({ row, trouble }) => {
          const isProjected = row.run !== "" && row.run === room.projected;
          return (
            <li key={row.id} aria-current={isProjected || undefined}>
              <b>
                <bdi>{row.name}</bdi> {trouble && <span class="tag trouble">{trouble}</span>}{" "}
                {!row.online && <span class="tag">away</span>}
              </b>
              <small>{placeOf(row, room)}</small>
              <div class="entry-actions minor">
                {row.run && (
                  <Link onClick={() => client.ask({ op: "project", run: isProjected ? undefined : row.run })}>
                    {isProjected ? "Take off projector" : "Put on projector"}
                    <span class="sr">: {row.name}</span>
                  </Link>
                )}
                {row.stuck === "help" && (
                  <Link onClick={() => client.ask({ op: "lower", member: row.id })}>
                    Lower hand<span class="sr">: {row.name}</span>
                  </Link>
                )}
                <Link onClick={() => setLeaver(row)}>
                  Remove<span class="sr">: {row.name}</span>
                </Link>
              </div>
            </li>
          );
        })}
      </ul>
      {leaver && (
        <Confirm
          title={`Remove ${leaver.name}?`}
          action="Remove"
          onConfirm={() => client.ask({ op: "remove", member: leaver.id })}
          onClose={() => setLeaver(undefined)}
        >
          Their votes and results go too. With the room’s code they can join again, as somebody new.
        </Confirm>
      )}
    </>
  );
}
