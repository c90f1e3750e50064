// The server draws. This only tells it what has run.

import type { Drawing, DrawingRequest } from "../generated/httpd";
import type { Finding } from "../generated/protocol";
import { type Choice, isReplayOf } from "../orders/choice";
import { causesIn } from "../orders/outline";
import { type Card, type Run, type Snapshot, snapshotOf } from "../run/state";
import { sentence } from "../run/words";
import type { Subject } from "../share/openPicture";
import { siteURL } from "../ui/site";

/** Throws words for the reader if there is no picture. */
export async function drawingOf(subject: Subject): Promise<Drawing> {
  if (subject.exported) {
    const { id, part } = subject.exported;
    const path = id.split("/").map(encodeURIComponent);
    const name = `${"../".repeat(path.length)}pictures/${path.join("/")}${part > 1 ? `.part-${part}` : ""}`;
    const [svg, mermaid] = await Promise.all([textOf(`${name}.svg`), textOf(`${name}.mmd`)]);
    return { svg, mermaid };
  }
  if (subject.run.rows.length === 0) throw new Error("There is nothing to draw yet. Run a step first.");
  return JSON.parse(await textOf(siteURL("picture"), { method: "POST", body: JSON.stringify(requestFor(subject)) }));
}

async function textOf(url: string, init?: RequestInit): Promise<string> {
  const response = await fetch(url, init).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response.text();
  const isRefusal = init && [400, 413].includes(response.status);
  const isOurs = isRefusal && response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(isOurs ? sentence((await response.text()).trim()) : `The server answered ${response.status}.`);
}

export function titleOf({ title }: Subject): string {
  return title ?? document.title.replace(/ · Lockstep$/, "");
}

function requestFor(subject: Subject): DrawingRequest {
  const { run, lanes, choice } = subject;
  return {
    title: titleOf(subject),
    version: run.ready?.version ?? "",
    sessions: lanes.map(({ name, label }) => ({ name, label })),
    finding: choice && isReplayOf(run, choice) ? findingOf(run, choice) : undefined,
    frames: framesOf(run),
  };
}

function findingOf(run: Run, choice: Choice): Finding {
  return {
    heading: choice.title,
    fault: choice.kind === "broken" || choice.kind === "stuck",
    reason: choice.reason?.text,
    turns: causesIn(run, choice).flatMap(({ statement }) => statement?.turn ?? []),
    raced: choice.order.raced,
  };
}

/** Undoes the reducer, as far as a picture can tell. It shows only the first and the last committed rows. */
function framesOf(run: Run): object[] {
  return [
    { type: "tables", tables: run.start.tables },
    ...run.rows.flatMap((row, index) => [
      ...(row.statement ? [row.statement] : []),
      ...row.cards.flatMap(framesOfCard),
      ...changes(snapshotOf(run, index), row.snapshot),
    ]),
    { type: "tables", tables: snapshotOf(run).tables },
  ];
}

function framesOfCard({
  session,
  turn,
  waitedMs,
  servers = [],
  outputs,
  wait,
  pausedAt,
  isLeftRunning,
}: Card): object[] {
  const origin = { session, turn };
  return [
    waitedMs !== undefined && { type: "resumed", ...origin },
    ...servers.map((server) => ({ type: "served", ...origin, server })),
    ...outputs,
    wait,
    pausedAt && { type: "paused", ...origin, text: pausedAt },
    isLeftRunning && { type: "running", ...origin },
  ].filter((frame) => typeof frame === "object");
}

function changes(before: Snapshot, { sessions, standby, locks }: Snapshot): object[] {
  return [
    { type: "sessions", sessions, standby },
    ...(locks && locks !== before.locks ? [{ type: "locks", locks: locks.locks }] : []),
  ];
}
