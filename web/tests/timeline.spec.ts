import { expect, test } from "./harness";

test("rails show an open transaction, a held lock and a wait", async ({ learner }) => {
  await learner.open("/s/lock", 6);
  const rail = (row: number, lane: number) => learner.row(row).locator(`.rail.below.lane-${lane}`);
  await expect(rail(1, 0)).toHaveClass(/open/);
  await expect(rail(2, 0)).toHaveClass(/holds/);
  await expect(rail(3, 1)).toHaveCount(0);
  await expect(rail(4, 1)).toHaveClass(/waits/);
  await expect(learner.row(4).locator(".arrow")).toHaveClass(/leftward/);
  await expect(learner.row(5)).toContainText("Still holds lock 42");
  await expect(rail(6, 0)).toHaveCount(0);
  await expect(rail(6, 1)).toHaveClass(/holds/);
  await expect(learner.row(6)).toContainText(
    /^Session A: .*Released lock 42.*Session B: .*Resumed after step 6 waited/,
  );
});

test("the waiting card grows beside the other session, counts and can cancel", async ({ page, learner }) => {
  await learner.open("/s/lock", 5);
  const [start, more] = [learner.row(4), learner.row(5)].map((row) => row.locator(".lane.lane-1.is-waiting"));
  await expect(more.getByRole("timer")).toHaveText(/^[1-9]\d* s$/);
  const [top, bottom] = [await start.boundingBox(), await more.boundingBox()];
  expect(bottom?.y).toBeCloseTo((top?.y ?? 0) + (top?.height ?? 0), 0);
  await learner.button("Cancel B’s query").click();
  await expect(learner.row(6)).toContainText("ERROR 57014");
  await expect(learner.head("B")).toContainText("Idle");
  await expect(page.getByRole("timer")).toHaveCount(0);
});

test("a slow query is running, not waiting, and holds up nobody", async ({ learner }) => {
  await learner.open("/s/lock");
  await learner.enter("A", "SELECT pg_sleep(600)");
  await expect(learner.head("A")).toContainText("Running");
  await learner.enter("B", "SELECT 'meanwhile'");
  await expect(learner.row(2).locator(".value")).toHaveText("meanwhile");
  await learner.button("Cancel A’s query").click();
  await expect(learner.row(3)).toContainText("ERROR 57014");
  await learner.settle(3);
});

test("a deadlock is a cycle with a victim, and stays in the history", async ({ learner }) => {
  await learner.open("/s/deadlock", 6);
  await expect(learner.head("B")).toContainText("aborted");
  await learner.step(3);
  const row = learner.row(6);
  await expect(row).toContainText("ERROR 40P01");
  await expect(row.getByRole("img")).toHaveAccessibleName("B waits for A, A waits for B");
  await expect(row.locator(".victim")).toHaveText("B");
  await expect(row.locator(".arrow")).toHaveCount(2);
});

test("four sessions get a queue in order and a wait-for graph", async ({ learner }) => {
  await learner.open("/s/queue", 3);
  await expect(learner.locks.getByRole("img")).toHaveCount(0);
  await learner.step(2);
  await expect(learner.locks).toContainText(/A holds it.*C is first in line, for shared.*B is second.*D is third/);
  await expect(learner.locks.getByRole("img")).toHaveAccessibleName(/C waits for A.*D waits for B/);
  await expect(learner.row(5)).toContainText("held by A, behind B and C");
  await learner.step(2);
  await expect(learner.row(7).locator(".resumes .value")).toHaveText(["C", "B"]);
});

test("the layout follows the number of sessions and the width", async ({ page, learner }) => {
  for (const [id, width, layout, sessions] of [
    ["parts", 1440, "lanes", 1],
    ["lock", 1440, "pair", 2],
    ["rows", 1440, "lanes", 3],
    ["queue", 1440, "stream", 4],
    ["queue", 1920, "lanes", 4],
    ["crowd", 1920, "stream", 8],
  ] as const) {
    await page.setViewportSize({ width, height: 900 });
    await learner.open(`/s/${id}`);
    await expect(page.locator(".stage")).toHaveClass(`stage ${layout}`);
    expect(new Set(await page.locator(".head .badge").allTextContents()).size).toBe(sessions);
  }
});

test("who holds what gives keys as typed, and the rows of pg_locks", async ({ page, learner }) => {
  await learner.open("/s/lock", 1);
  await learner.run("A", "SELECT pg_advisory_lock(-7)");
  await learner.run("A", "SELECT pg_advisory_xact_lock_shared(1, 17)");
  await expect(learner.locks).toContainText(/Advisory -7 exclusive.*?session lock, going by the SQL/);
  await expect(learner.locks).toContainText(/Advisory \(1, 17\) shared.*?transaction lock, going by the SQL/);
  await learner.button("Advisory -7").focus();
  await expect(page.locator(".highlighted .sql")).toHaveText("SELECT pg_advisory_lock(-7)");
  await learner.button("1 uncontested lock").click();
  await expect(page.getByRole("dialog")).toContainText("A's transaction");
  await learner.button("Close").click();
  await learner.button("See pg_locks").click();
  await expect(page.getByRole("dialog")).toContainText("FROM pg_locks");
  await expect(page.getByRole("row", { name: /advisory.*4294967289.*ExclusiveLock/ })).toBeVisible();
});

test("a row wait is a wait for a transaction, and tables show what was committed", async ({ page, learner }) => {
  const table = page.locator('[data-table="account"]');
  await learner.open("/s/rows", 3);
  await expect(learner.row(2)).toContainText("UPDATE 1 not committed yet");
  await expect(learner.row(3)).toContainText("Waiting for payer's transaction");
  await expect(learner.locks).toContainText("payer's transaction has a row of account");
  await expect(table.getByRole("row", { name: "1 Ada 100" })).toBeVisible();
  await learner.step(3);
  await expect(learner.locks).toContainText("Table account access exclusive");
  await expect(table).toContainText("Stale: the table is locked");
  await learner.step();
  await expect(table).not.toContainText("Stale");
  await expect(table.locator("tr.changed td")).toHaveText(["1", "Ada", "10075", "changed"]);
  await learner.run(
    "audit",
    "WITH gone AS (DELETE FROM account WHERE id = 2) INSERT INTO account VALUES (3, 'Lin', 0)",
  );
  await expect(table.locator("tbody tr")).toHaveText(["1Ada75", "3Lin0added", "2Grace50removed"]);
});

test("long results fold, and psql's own output is a switch away", async ({ learner }) => {
  await learner.open("/s/lock");
  await learner.run("A", "SELECT n, n > 1 AS big, NULL AS nothing FROM generate_series(1, 20) n");
  await expect(learner.row(1).locator("tbody tr")).toHaveCount(8);
  await expect(learner.row(1).locator("tbody tr").first().locator("td")).toHaveText(["1", "false", "NULL"]);
  await learner.button("Show all 20 rows").click();
  await expect(learner.row(1).locator("tbody tr")).toHaveCount(20);
  await learner.run("A", "SELECT 1 / 0");
  await learner.button("psql output").click();
  await expect(learner.row(1).locator("pre")).toContainText("(20 rows)");
  await expect(learner.row(2).locator("pre")).toContainText("ERROR:  22012: division by zero");
});

test("the timeline follows Now only while the reader is at the bottom", async ({ page, learner }) => {
  await learner.open("/s/deadlock", 7);
  await expect(page.locator(".now")).toBeInViewport();
  await page.getByRole("group", { name: "Timeline" }).press("Home");
  await expect(learner.row(1)).toBeInViewport({ ratio: 1 });
  await learner.step();
  await expect(learner.row(1)).toBeInViewport();
  await learner.button("Jump to now").click();
  await expect(page.locator(".now")).toBeInViewport();
});

test("a lock's scope is named only where the run leaves no doubt", async ({ learner }) => {
  await learner.open("/s/lock", 1);
  const scope = learner.locks.locator(".lock-lines .aside");
  for (const [sql, words] of [
    ["SELECT pg_advisory_xact_lock(5)", ["transaction lock, going by the SQL"]],
    ["SELECT pg_advisory_lock(5)", []],
    ["COMMIT", ["session lock, going by the SQL"]],
    ["BEGIN", ["session lock, going by the SQL"]],
    ["SELECT pg_advisory_xact_lock(5)", []],
    ["SELECT pg_advisory_unlock(5)", []],
  ] as const) {
    await learner.run("A", sql);
    await expect(learner.locks).toContainText("Advisory 5");
    await expect(scope, sql).toHaveText([...words]);
  }
});

test("a row is called changed only if a key says that it is the same row", async ({ page, learner }) => {
  await learner.open("/s/lock");
  const marked = page.locator('[data-table="t"] tbody tr[class]');
  await learner.run("A", "CREATE TABLE t AS VALUES ('a', 1, 'x'), ('a', 2, 'x')");
  for (const [sql, rows] of [
    ["WITH gone AS (DELETE FROM t WHERE column2 = 1) INSERT INTO t VALUES ('a', 3, 'x')", ["a3xadded", "a1xremoved"]],
    ["ALTER TABLE t DROP column3", []],
    ["ALTER TABLE t ADD UNIQUE (column2) INCLUDE (column1)", []],
    ["UPDATE t SET column1 = 'b' WHERE column2 = 3", ["ab3changed"]],
    ["INSERT INTO t SELECT 'c', n FROM generate_series(4, 60) n", undefined],
    ["DELETE FROM t WHERE column2 = 2", []],
  ] as const) {
    await learner.run("A", sql);
    if (rows) await expect(marked, sql).toHaveText([...rows]);
  }
});
