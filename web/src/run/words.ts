// A run in words, for captions and for screen readers.

import type { Result, Target } from "../generated/protocol";
import { holds, isLock, isStranded, locksIn } from "./locks";
import { type Card, type Output, openWaits, type Run, type Snapshot, sessionIn, snapshotOf } from "./state";

const conjunction = new Intl.ListFormat("en-GB");

export function list(items: string[]): string {
  return conjunction.format(items);
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** The server's messages are clauses. */
export function sentence(message: string): string {
  return message.charAt(0).toUpperCase() + message.slice(1) + (/[.!?]$/.test(message) ? "" : ".");
}

/** Whether an error is only the trace of a `\crash`. */
export function isCrash({ code, message }: { code: string; message: string }): boolean {
  return !code && message === "the connection was cut";
}

export function inLineWords(place: number, cause = "Every server is taken"): string {
  return `${cause}. You are ${place === 1 ? "next" : `number ${place}`} in line.`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)}\u00a0ms` : `${Math.round(ms / 1000)}\u00a0s`;
}

/** "lock 42" for an advisory lock, and the server's own words for the rest. */
export function lockName(lock: Target): string {
  return lock.kind === "advisory" ? `lock ${lock.name}${lock.standby ? " on the standby" : ""}` : lock.label;
}

export function serverNames(servers: number[]): string {
  return `server connection${servers.length > 1 ? "s" : ""} ${list(servers.map(String))}`;
}

/** A session that is behind a pooler holds nothing itself. */
function holderName(snapshot: Snapshot, name: string): string {
  const server = sessionIn(snapshot, name)?.server;
  return server ? `${name} on ${serverNames([server])}` : name;
}

export const replicationWords: Record<string, string> = {
  streaming: "streaming",
  held: "held back",
  promoted: "promoted",
};

/** Names a few of a snapshot's locks, and counts many. The count is a floor if the server cut its list short. */
export function lockNames(locks: Target[], snapshot: Snapshot, mostNamed = 3): string {
  if (locks.length <= mostNamed) return list(locks.map(lockName));
  return `${locks.length}${snapshot.locks?.truncated ? " or more" : ""} locks`;
}

/** "AccessExclusiveLock" becomes "access exclusive". */
export function modeName(mode: string): string {
  if (mode === "ShareLock") return "shared";
  return mode
    .replace(/Lock$/, "")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase();
}

/** Who is in the way: a blocker either holds the lock or is ahead in its queue. */
export function obstacle(lock: Target, blockers: string[], snapshot: Snapshot): string {
  if (!isLock(lock)) return lock.kind === "pool" ? "all are in use" : "to confirm the commit";
  if (lock.kind === "transaction") return lock.row ? `which has a row of ${lock.row}` : "to end";
  const holders = blockers.filter((name) => !sessionIn(snapshot, name) || holds(snapshot, name, lock.id));
  const ahead = blockers.filter((name) => !holders.includes(name));
  const names = holders.map((name) => holderName(snapshot, name));
  return [names.length > 0 && `held by ${list(names)}`, ahead.length > 0 && `behind ${list(ahead)}`]
    .filter(Boolean)
    .join(", ");
}

/** A value as PostgreSQL gave it, but with booleans spelled out and process ids named. */
export function cellText(
  result: Partial<Pick<Result, "not_pids" | "types" | "pids">>,
  value: string | null,
  column: number,
): string {
  if (value === null) return "NULL";
  if (result.types?.[column] === "bool") return `${value === "t"}`;
  return value.replace(/\d+/g, (pid) =>
    result.pids?.[pid] && !result.not_pids?.includes(column) ? `<${result.pids[pid]}>` : pid,
  );
}

export function isVoid(result: Result): boolean {
  return result.rows?.length === 1 && (result.types?.every((type) => type === "void") ?? false);
}

function summary(output: Output): string {
  switch (output.type) {
    case "result": {
      const [first, ...others] = output.rows ?? [];
      if (!output.columns?.length) return output.tag;
      if (isVoid(output)) return "done";
      if (first?.length === 1 && others.length === 0) return cellText(output, first[0] ?? null, 0);
      return count((output.rows?.length ?? 0) + (output.omitted ?? 0), "row");
    }
    case "error":
    case "notice":
      return `${output.severity} ${output.code} ${output.message}`;
    case "echo":
      return output.text;
    case "skipped":
      return "skipped";
    case "notification":
      return `notified on ${output.channel}`;
  }
}

export function outcome(card: Card): string {
  const pause = card.pausedAt && `paused, ${card.pausedAt}`;
  const ending = card.wait ? "waits" : pause || (card.isLeftRunning && "still running");
  return [...card.outputs.map(summary), ...(ending ? [ending] : [])].join(", ") || "done";
}

/** One announcement for the last row: what each session got, and who waits now. */
export function announce(run: Run): string {
  const row = run.rows.at(-1);
  if (!row?.settled) return "";
  const snapshot = snapshotOf(run);
  const got = row.cards
    .filter((card) => !card.wait)
    .map((card) => {
      const where = card.servers ? ` on ${serverNames(card.servers)}` : "";
      return `${card.session}${card.waitedMs === undefined ? "" : " stopped waiting"}${where}: ${outcome(card)}.`;
    });
  const stranded = locksIn(snapshot).flatMap((lock) =>
    lock.holders
      .filter((holder) => lock.kind === "advisory" && isStranded(snapshot, holder))
      .map(({ session }) => sentence(`${lockName(lock)} is stranded on ${session}`)),
  );
  const waiting = [...openWaits(run)].flatMap(([name, { wait }]) => {
    const { lock = wait?.lock, blockers = wait?.blockers ?? [] } = sessionIn(snapshot, name) ?? {};
    return lock ? `${name} is waiting for ${lock.label}, ${obstacle(lock, blockers, snapshot)}.` : [];
  });
  return [...(row.statement ? [`Step ${row.statement.turn}.`] : []), ...got, ...waiting, ...stranded].join(" ");
}
