import { expect, test } from "@playwright/test";
import { emptyLesson, progressOf } from "../src/lesson/progress";
import { difference } from "../src/run/difference";
import { fromFrames, isSettled, logOf, openWaits, reduce, rewind, snapshotOf } from "../src/run/state";
import { announce } from "../src/run/words";
import { answered, blocked, moved, ready, result, sessions, settled, statement } from "./frames";

const waiting = [ready, ...answered(1, "A", "1"), ...blocked(2, "B")];
const resumed = (turn, session) => ({ type: "resumed", turn, session, waited_ms: 700 });
const turnsOf = (run) => run.rows.map((row) => row.cards.map((card) => `${card.session}${card.turn}`).join(" "));

test("a wait ends in the row of the step that ended it, in the order in which the waits were sent", () => {
  const frames = [
    ...waiting,
    ...blocked(3, "C"),
    statement(4, "A", "COMMIT"),
    resumed(3, "C"),
    resumed(2, "B"),
    settled,
  ];
  const run = fromFrames(frames);
  expect(turnsOf(run)).toEqual(["A1", "B2", "C3", "A4 B2 C3"]);
  expect([...openWaits(run, 3).keys()]).toEqual(["B", "C"]);
  expect(openWaits(run).size).toBe(0);
});

test("what happens by itself gets a row, and its move goes with that row", () => {
  const timeout = { session: "B", sql: "\\wait", within_ms: 3700 };
  const run = fromFrames([...waiting, resumed(2, "B"), result(2, "B", "late"), moved(timeout)]);
  expect(turnsOf(run)).toEqual(["A1", "B2", "B2"]);
  expect(logOf(run).moves.at(-1)).toEqual(timeout);
  expect(logOf(rewind(run, 2)).moves.map((move) => move.sql)).toEqual(["SELECT 1", "LOCK"]);
});

test("the queue belongs to the whole run, and ready clears everything", () => {
  const queue = [{ id: 1, session: "B", sql: "SELECT 3" }];
  const run = fromFrames([...waiting, { type: "queue", queue }]);
  expect(logOf(run).queued).toEqual(queue);
  expect(logOf(rewind(run, 1)).queued).toEqual([]);
  expect(logOf(reduce(run, ready))).toEqual({ moves: [], queued: [] });
});

test("each row keeps the state that followed it, and a frame changes no earlier run", () => {
  const before = fromFrames([ready, ...answered(1, "A", "1"), sessions({ A: "idle" }), ...blocked(2, "B")]);
  const copy = structuredClone(before);
  const after = reduce(before, sessions({ A: "idle", B: "waiting" }));
  expect([1, 2].map((count) => snapshotOf(after, count).sessions.length)).toEqual([1, 2]);
  expect(before).toEqual(copy);
});

test("psql's output is split between the cards of one turn", () => {
  const printed = (text) => ({ type: "printed", turn: 2, text });
  const run = fromFrames([...waiting, printed("first\n"), resumed(2, "B"), printed("first\nsecond\n")]);
  expect(run.rows.slice(1).map((row) => row.cards[0].printed)).toEqual(["first\n", "second\n"]);
});

test.describe("a statement left running", () => {
  const first = { ...statement(1, "A", "SELECT pg_sleep(2); \\background"), step: 0 };
  const running = [ready, first, { type: "running", turn: 1, session: "A" }, sessions({ A: "running" }), settled];

  test("lets other sessions step, and its own only wait", () => {
    const run = fromFrames(running);
    const nextOf = (...steps) => progressOf({ ...emptyLesson, steps: [first, ...steps] }, run).next?.index;
    expect(isSettled(run)).toBe(true);
    expect(announce(run)).toBe("Step 1. A: still running.");
    expect(nextOf({ session: "A", sql: "SELECT 1;" }, { session: "B", sql: "SELECT 2;" })).toBe(2);
    expect(nextOf({ session: "A", sql: "\\wait" })).toBe(1);
  });

  test("gets its result in its own card, or in a new one if the run has gone on", () => {
    const alone = fromFrames([...running, result(1, "A", "done")]);
    expect(announce(alone)).toBe("Step 1. A: done.");
    const overtaken = fromFrames([...running, ...answered(2, "B", "2"), result(1, "A", "done")]);
    expect(turnsOf(overtaken)).toEqual(["A1", "B2", "A1"]);
  });

  test("is no difference for having ended sooner in a replay", () => {
    expect(difference(fromFrames(running), fromFrames([...running, result(1, "A", "done")]))).toBeUndefined();
  });
});

test("a replay is compared by its values and waits, but not by process ids", () => {
  const original = fromFrames(waiting);
  const other = fromFrames([ready, ...answered(1, "A", "1"), ...answered(2, "B", "2")]);
  expect(difference(original, fromFrames(waiting))).toBeUndefined();
  expect(difference(original, other)).toBe("The replay differs at step 2. Before: waits. Now: 2.");
  expect(difference(original, rewind(original, 1))).toContain("Now: did not run.");

  const withPid = (pid) => {
    const named = { ...result(1, "A", pid), columns: ["pid"], pids: { [pid]: "A" } };
    return fromFrames([ready, statement(1, "A", "SELECT"), named, settled]);
  };
  expect(difference(withPid("101"), withPid("202"))).toBeUndefined();

  const withOutput = (output) => fromFrames([ready, statement(1, "A", "SELECT"), output, settled]);
  const withNumber = (n) => withOutput({ ...result(1, "A", n), pids: { [n]: "A" }, not_pids: [0] });
  expect(difference(withNumber("101"), withNumber("202"))).toContain("differs");
  const withEcho = (text) => withOutput({ type: "echo", turn: 1, session: "A", text });
  expect(difference(withEcho("Time: 1.000 ms"), withEcho("Time: 2.000 ms"))).toBeUndefined();
  expect(difference(withEcho("1"), withEcho("2"))).toContain("differs");
});
