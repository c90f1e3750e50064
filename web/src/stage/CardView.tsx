import type { ComponentChildren } from "preact";
import type { Error as ErrorFrame } from "../generated/protocol";
import { heldBy, isIn, lastCardOf, locksIn, missingFrom, type Owner, ownerOf } from "../run/locks";
import { type Card, goesOn, type Row, type Snapshot, sessionIn } from "../run/state";
import { duration, isCrash, list, lockName, lockNames, obstacle, serverNames } from "../run/words";
import { Scroller } from "../ui/Scroller";
import { Badge, laneClass } from "./lanes";
import { Caption, Outputs } from "./Outputs";
import { Sql } from "./Sql";
import type { TimelineProps } from "./Timeline";

interface Props extends Pick<TimelineProps, "lanes" | "isRaw" | "marksTyped" | "scriptName"> {
  card: Card;
  row: Row;
  before: Snapshot;
  /** Of the card's turn, which may have begun in an earlier row. */
  sql: string;
  /** The turn whose paused statement this card goes on with. */
  pausedTurn?: number;
  isHighlighted: boolean;
  children?: ComponentChildren;
}

export function errorOf(card: Card): ErrorFrame | undefined {
  return card.outputs.find((output) => output.type === "error");
}

export function CardView(props: Props) {
  const { lanes, card, row, before, sql, isRaw, marksTyped, isHighlighted, scriptName = "lesson", children } = props;
  const { session, statement, wait, waitedMs, pausedAt, checked } = card;
  const state = sessionIn(row.snapshot, session);
  const error = errorOf(card);
  const kinds = [
    wait && "waits",
    waitedMs !== undefined && "resumes",
    pausedAt && "pauses",
    isHighlighted && "highlighted",
  ];
  const isSpentWait =
    /^\\wait\b/.test(statement?.sql ?? "") && row.settled && sessionIn(before, session)?.state === "idle";
  // A client that leaves runs nothing on the server connection that it had.
  const ownServer = sessionIn(before, session)?.server;
  const owners: Owner[] = card.servers ?? [ownServer ?? session];
  const servers = card.servers ?? (!statement && card.turn > 0 && ownServer ? [ownServer] : undefined);
  const isLastOf = (owner: Owner) => card === (lastCardOf(row, owner) ?? lastCardOf(row, session));
  const cause = row.statement && row.statement.session !== session ? ` after step ${row.statement.turn}` : "";
  return (
    <div class={["card", laneClass(lanes, session), ...kinds].filter(Boolean).join(" ")} data-session={session}>
      <span class="sr">Session {session}: </span>
      <Badge lanes={lanes} name={session} />
      {statement && marksTyped && statement.step === undefined && !goesOn(statement.sql) && (
        <span class="tag">yours</span>
      )}
      {statement && (
        <Sql sql={statement.sql} error={error} prompt={statement.step === undefined ? undefined : session} />
      )}
      {statement && props.pausedTurn && <p class="aside">Step {props.pausedTurn} goes on</p>}
      {waitedMs !== undefined && (
        <Caption of={error ? `Stopped waiting${cause}` : `Resumed${cause}`}>waited {duration(waitedMs)}</Caption>
      )}
      {isSpentWait && <p class="out">The wait was already over</p>}
      {!statement && waitedMs === undefined && card.turn > 0 && <p class="aside">From step {card.turn}</p>}
      {servers && <p class="aside served">on {serverNames(servers)}</p>}
      {isRaw && card.turn > 0 ? (
        card.printed.trim() && (
          <Scroller label="psql output">
            <pre class="printed minor">{card.printed.replace(/^\n+|\s+$/g, "")}</pre>
          </Scroller>
        )
      ) : error && isCrash(error) ? (
        <Caption of="Crashed">
          the connection was cut{isInTransaction(before, session) && ", and its transaction rolled back"}
        </Caption>
      ) : (
        <Outputs lanes={lanes} outputs={card.outputs} sql={sql} isUncommitted={state?.transaction === "open"} />
      )}
      {owners.filter(isLastOf).map((owner) => (
        <LockChanges session={session} owner={owner} before={before} after={row.snapshot} />
      ))}
      {wait && (
        <Caption of={`Waiting for ${lockName(wait.lock)}`}>{obstacle(wait.lock, wait.blockers, row.snapshot)}</Caption>
      )}
      {pausedAt && <Caption of="Paused">{pausedAt}</Caption>}
      {card.isLeftRunning && !wait && <Caption of="Left running">while the other sessions go on</Caption>}
      {checked?.lesson !== undefined && (
        <p class="comparison minor">
          {scriptName}: <b>{checked.lesson}</b>, your run: <b>{checked.yours}</b>
        </p>
      )}
      {children}
    </div>
  );
}

function isInTransaction(snapshot: Snapshot, session: string): boolean {
  return (sessionIn(snapshot, session)?.transaction ?? "none") !== "none";
}

interface ChangesProps {
  session: string;
  /** The session itself, or a server connection that it used. */
  owner: Owner;
  before: Snapshot;
  after: Snapshot;
}

/** Captions, computed from the change in the lock table. */
function LockChanges({ session, owner, before, after }: ChangesProps) {
  const isPooled = owner !== session;
  // A client that is handed a server connection has not taken its locks.
  if (!isPooled && sessionIn(after, session)?.server) return null;
  const had = heldBy(before, owner);
  const has = heldBy(after, owner);
  const took = missingFrom(had, has);
  const released = missingFrom(has, had);
  const kept = had.filter((lock) => isIn(has, lock));
  const others = took.flatMap((lock) => lock.holders.filter((holder) => ownerOf(holder) !== owner));
  const wasFree = !locksIn(before).some((lock) => isIn(took, lock));
  const sharers = [...new Set(others.map((holder) => holder.session))];
  const company =
    sharers.length > 0
      ? `shared with ${list(sharers)}`
      : wasFree && `nobody else had ${took.length > 1 ? "them" : "it"}${after.standby ? " on this server" : ""}`;
  const did = (verb: string) => (isPooled ? `Connection ${owner} ${verb.toLowerCase()}` : verb);
  const isInPool = isPooled && !after.sessions.some(({ server }) => server === owner);
  const hasEnded = isInTransaction(before, session) && !isInTransaction(after, session);
  return (
    <>
      {released.length > 0 && <Caption of={`${did("Released")} ${lockNames(released, before)}`} />}
      {took.length > 0 && <Caption of={`${did("Took")} ${lockNames(took, after)}`}>{company}</Caption>}
      {isInPool
        ? has.length > 0 && <Caption of="Back in the pool">still holding {lockNames(has, after)}</Caption>
        : kept.length > 0 && hasEnded && <Caption of={`${did("Still holds")} ${lockNames(kept, after)}`} />}
    </>
  );
}
