import { heldBy, locksIn } from "../run/locks";
import type { Snapshot } from "../run/state";
import { list, lockNames, replicationWords } from "../run/words";
import { type Lane, laneClass } from "./lanes";

/** The pooler, with each server connection that has a client or a lock, and the state of the standby. */
export function Servers({ snapshot, lanes }: { snapshot: Snapshot; lanes: Lane[] }) {
  const { pooler, standby, sessions } = snapshot;
  if (!pooler && !standby) return null;
  const inUse = [...sessions, ...locksIn(snapshot).flatMap((lock) => lock.holders)].flatMap((one) => one.server ?? []);
  const queued = sessions.filter(({ lock }) => lock?.kind === "pool").map(({ name }) => name);
  const connection = (server: number) => {
    const client = sessions.find((session) => session.server === server)?.name;
    const held = heldBy(snapshot, server);
    const locks = lockNames(held, snapshot, 2);
    if (!client && !locks) return null;
    return (
      <li class={client ? `server ${laneClass(lanes, client)}` : "server stranded"}>
        Connection {server}: <b>{client ?? `${locks} stranded`}</b>
        {client && locks && `, ${locks}`}
      </li>
    );
  };
  return (
    <ul class="servers cluster minor" aria-label="Servers">
      {pooler && (
        <li>
          <b>PgBouncer</b> {pooler.mode} mode, pool of {pooler.size}
        </li>
      )}
      {[...new Set(inUse)].sort((a, b) => a - b).map(connection)}
      {queued.length > 0 && <li>Waiting for one: {list(queued)}</li>}
      {standby && (
        <li class={standby.state === "streaming" ? undefined : "server"}>
          <b>Standby</b> {replicationWords[standby.state]}
        </li>
      )}
    </ul>
  );
}
