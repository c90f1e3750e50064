import { expect, test } from "@playwright/test";
import { isBlank, withPooler } from "../src/play/frontMatter";
import { inferScope, locksIn, turnsThatTook } from "../src/run/locks";
import { fromFrames, rewind, snapshotOf } from "../src/run/state";
import { announce } from "../src/run/words";
import { lock, ready, sessions, settled, statement } from "./frames";

const pooler = { mode: "session", size: 3 } as const;
const entry = "pooler: {mode: session, size: 3}";
const file = (yaml: string) => `---\n${yaml}\n---\n# Title\n`;

test("the switch writes a pooler into any front matter, and takes just that out again", () => {
  const cases = [
    ["", `---\nlockstep:\n  ${entry}\n---\n`],
    ["# Title\n", file(`lockstep:\n  ${entry}`)],
    [file("title: $& more"), file(`title: $& more\nlockstep:\n  ${entry}`)],
    [file("lockstep:\n    standby: [B]\nz: 1"), file(`lockstep:\n    ${entry}\n    standby: [B]\nz: 1`)],
    [file("lockstep: {standby: [B]}"), file(`lockstep: {${entry}, standby: [B]}`)],
    [file("lockstep:\n  sessions:\n    pooler: X"), file(`lockstep:\n  ${entry}\n  sessions:\n    pooler: X`)],
    ["---\n```sql lockstep\n```\n---\n", `---\nlockstep:\n  ${entry}\n---\n---\n\`\`\`sql lockstep\n\`\`\`\n---\n`],
  ];
  for (const [without, pooled] of cases) {
    expect(withPooler(without, pooler)).toBe(pooled);
    expect(withPooler(pooled, pooler)).toBe(pooled);
    expect(withPooler(pooled, undefined)).toBe(without);
    expect(withPooler(without, undefined)).toBe(without);
  }
});

test("the switch replaces a pooler that was written another way", () => {
  const long = file("lockstep:\n  requires: 15\n  pooler:\n    mode: transaction\n    size: 1\n  standby: [B]");
  expect(withPooler(long, pooler)).toBe(file(`lockstep:\n  requires: 15\n  ${entry}\n  standby: [B]`));
  const last = file("lockstep: {requires: 15, pooler: {size: 1}}");
  expect(withPooler(last, undefined)).toBe(file("lockstep: {requires: 15}"));
  expect([withPooler("", pooler), last].map(isBlank)).toEqual([true, false]);
});

const request = (session: string, server: number) => ({ session, server, mode: "ExclusiveLock" });
const holding = (...holders: object[]) => ({ type: "locks", locks: [{ ...lock, holders, waiters: [] }] });
const ran = (turn: number, session: string, sql: string) => [
  statement(turn, session, sql),
  { type: "served", turn, session, server: 1 },
];

test("a lock that a client inherits was taken by the earlier turn, and has no scope", () => {
  const run = fromFrames([
    ready,
    ...ran(1, "A", "SELECT pg_advisory_lock(42)"),
    sessions({ A: "idle" }),
    holding(request("server connection 1", 1)),
    settled,
    ...ran(2, "B", "BEGIN; SELECT pg_advisory_xact_lock(42)"),
    sessions({ A: "idle", B: "idle" }),
    holding(request("B", 1)),
    settled,
  ]);
  const [held] = locksIn(snapshotOf(run));
  expect(turnsThatTook(run, held)).toEqual([1]);
  expect(inferScope(run, held)).toBeUndefined();
  expect(announce(rewind(run, 1))).toContain("Lock 42 is stranded on server connection 1.");
  expect(announce(run)).toBe("Step 2. B on server connection 1: done.");
});
