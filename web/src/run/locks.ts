// What the lock table says, and how it changed. Nothing here reads SQL unless it says so.

import type { Lock, Request, Target } from "../generated/protocol";
import { type Card, cardsOf, type Row, type Run, type Snapshot, sessionIn, snapshotOf } from "./state";

/** The table modes that ordinary reads and writes take. */
const everydayModes = new Set(["AccessShareLock", "RowShareLock", "RowExclusiveLock", "SIReadLock"]);

export function locksIn(snapshot: Snapshot): Lock[] {
  return snapshot.locks?.locks ?? [];
}

/** Whether a lock is worth showing though nobody waits for it. */
function isDeliberate(lock: Target, mode: string): boolean {
  return lock.kind === "advisory" || (lock.kind === "table" && !lock.routine && !everydayModes.has(mode));
}

export function isNotable(lock: Lock): boolean {
  return lock.waiters.length > 0 || lock.holders.some((holder) => isDeliberate(lock, holder.mode));
}

/** A session's name, or the number of a pooler's server connection. That keeps its locks from one client to the next. */
export type Owner = string | number;

export const ownerOf = ({ server, session }: Request): Owner => server ?? session;

const isOf = (request: Request, owner: Owner) => request.session === owner || request.server === owner;

/** Whether a request is that of a server connection which no client has. */
export function isStranded(snapshot: Snapshot, { server, session }: Request): boolean {
  return !!server && !sessionIn(snapshot, session);
}

/** The locks that an owner took on purpose, and those of its others whose ids are in `contested`. */
export function heldBy(snapshot: Snapshot, owner: Owner, contested?: Set<string>): Lock[] {
  return locksIn(snapshot).filter((lock) =>
    lock.holders.some((holder) => isOf(holder, owner) && (isDeliberate(lock, holder.mode) || contested?.has(lock.id))),
  );
}

/** The ids of the locks that anyone has waited for. */
export function contestedIn(run: Run): Set<string> {
  const queued = run.rows.flatMap((row) => locksIn(row.snapshot).filter((lock) => lock.waiters.length > 0));
  return new Set([...queued, ...cardsOf(run).flatMap((card) => card.wait?.lock ?? [])].map((lock) => lock.id));
}

export function isIn(locks: Lock[], lock: Lock): boolean {
  return locks.some((other) => other.id === lock.id);
}

export function missingFrom(others: Lock[], locks: Lock[]): Lock[] {
  return locks.filter((lock) => !isIn(others, lock));
}

export function holds(snapshot: Snapshot, owner: Owner, id: string): boolean {
  return locksIn(snapshot).some((lock) => lock.id === id && lock.holders.some((holder) => isOf(holder, owner)));
}

/** The index of the row since which an owner has held a lock, as of the first `count` rows. */
export function heldSince(run: Run, owner: Owner, id: string, count = run.rows.length): number {
  let index = count;
  while (index > 0 && holds(snapshotOf(run, index), owner, id)) index--;
  return index;
}

/** The turns whose statements took a lock for its present holders. */
export function turnsThatTook(run: Run, lock: Lock): number[] {
  return lock.holders
    .map(ownerOf)
    .flatMap((owner) => lastCardOf(run.rows[heldSince(run, owner, lock.id)], owner)?.turn ?? []);
}

export function lastCardOf(row: Row | undefined, owner: Owner): Card | undefined {
  return row?.cards.findLast((card) => card.session === owner || card.servers?.some((server) => server === owner));
}

type Scope = "session" | "transaction";

/** A call that takes an advisory lock. It has its key, if that is written as numbers. */
const lockCall = /advisory_(xact_)?lock\w*\s*\(([-\d\s,]+\))?/gi;
const numbersIn = (text: string) => String(text.match(/-?\d+/g));

/** A session can hold one key in both scopes, and pg_locks shows one row until both have gone. */
function scopesOf(run: Run, lock: Lock, session: string): Scope[] {
  const since = heldSince(run, session, lock.id);
  const firstTurn = lastCardOf(run.rows[since], session)?.turn ?? 0;
  let scopes: Scope[] = [];
  for (const [index, { statement, snapshot }] of run.rows.entries()) {
    if (statement?.session === session && statement.turn >= firstTurn) {
      for (const [, isXact, key] of statement.sql.matchAll(lockCall)) {
        if (!key || numbersIn(key) === numbersIn(lock.name)) scopes.push(isXact ? "transaction" : "session");
      }
    }
    const { state, transaction } = sessionIn(snapshot, session) ?? {};
    if (index >= since && state === "idle" && transaction === "none") scopes = ["session"];
  }
  return scopes;
}

/** pg_locks does not give an advisory lock's scope, so this goes by the SQL. It gives none if there is any doubt. */
export function inferScope(run: Run, lock: Lock): Scope | undefined {
  const [scope, other] = new Set(lock.holders.flatMap(({ session }) => scopesOf(run, lock, session)));
  // A server connection may have the key from an earlier client too.
  return lock.kind === "advisory" && !other && !lock.holders.some(({ server }) => server) ? scope : undefined;
}

export type Edge = [waiter: string, blocker: string];

/** A wait for a free server connection, or for the standby, is for no lock and has no holder. */
export function isLock(target: Target | undefined): boolean {
  return target?.kind !== "pool" && target?.kind !== "replication";
}

export function waitEdges(snapshot: Snapshot): Edge[] {
  return snapshot.sessions
    .filter(({ lock }) => isLock(lock))
    .flatMap((session) => (session.blockers ?? []).map((blocker): Edge => [session.name, blocker]));
}

export function cycleEdges(cycle: string[]): Edge[] {
  return cycle.map((session, index) => [session, cycle[(index + 1) % cycle.length] ?? session]);
}
