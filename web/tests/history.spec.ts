import { execFileSync } from "node:child_process";
import type { Page, WebSocketRoute } from "@playwright/test";
import { expect, keepFromRecovering, test } from "./harness";

/** Stands between the page and the real server, to see what passes and to cut the tapped. */
async function tap(page: Page) {
  const tapped = { ops: [] as string[], frames: [] as unknown[], sockets: [] as WebSocketRoute[] };
  await page.routeWebSocket(/\/ws/, (socket) => {
    const server = socket.connectToServer();
    tapped.sockets.push(socket);
    socket.onMessage((message) => {
      tapped.ops.push(JSON.parse(String(message)).op);
      server.send(message);
    });
    server.onMessage((message) => {
      tapped.frames.push(JSON.parse(String(message)));
      socket.send(message);
    });
  });
  return tapped;
}

test("Back shows the locks as they were, and runs nothing", async ({ page, learner }) => {
  const tapped = await tap(page);
  await learner.open("/s/lock", 6);
  await learner.button("Back").click();
  await expect(learner.head("B")).toContainText("Waiting for A");
  await learner.button("Look at step 2").click();
  await expect(learner.locks).toContainText("A holds it");
  await expect(learner.locks).not.toContainText("in line");
  await learner.step();
  await learner.button("Jump to now").click();
  await expect(learner.locks).toContainText("B holds it");
  expect(tapped.ops).toEqual(Array(6).fill("step"));
});

test("a step out of order is compared with the lesson, and there is a way back", async ({ page, learner }) => {
  await learner.open("/s/lock", 1);
  await learner.button("Run first in session B").click();
  await expect(learner.row(2)).toContainText("lesson: false, your run: true");
  await learner.button("Return to the lesson").click();
  await learner.settle(1);
  await learner.step(2);
  await expect(learner.row(3).locator(".value")).toHaveText("false");
  await expect(page.locator(".banner")).toHaveCount(0);
});

test("when the lesson's next step is stuck behind a wait, another lane goes on", async ({ page, learner }) => {
  await learner.open("/s/lock", 4);
  await learner.button("What if B had gone first?").click();
  await expect(learner.head("B")).toContainText("Holds lock 42");
  await expect(learner.row(2)).toContainText("lesson: false, your run: true");
  await learner.primary.click();
  await expect(learner.head("A")).toContainText("Waiting for B");
  await expect(learner.primary).toHaveText("Every step is waiting");
  await learner.button("Return to the lesson").click();
  await expect(learner.head("B")).toContainText("Waiting for A");
  await expect(page.locator(".banner")).toHaveCount(0);
});

test("acting in the past forks the run on a fresh server", async ({ page, learner }) => {
  const tapped = await tap(page);
  await learner.open("/s/lock", 4);
  await learner.button("Look at step 2").click();
  await learner.run("B", "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'");
  await expect(learner.row(3).locator(".value")).toHaveText("1");
  expect(tapped.ops.slice(4)).toEqual(["reset", "replay", "send"]);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a replay that goes another way says so", async ({ page, learner }) => {
  await learner.open("/s/lock", 1);
  await learner.run("A", "SELECT pg_backend_pid() AS pid");
  await learner.run("A", "SELECT gen_random_uuid()");
  await learner.step();
  await learner.button("Back").click();
  await learner.button("Continue from here").click();
  await expect(page.getByRole("alert")).toContainText("The replay differs at step 3.");
});

test("after a dropped socket, a replay lets a timeout end as it did before", async ({ page, learner }) => {
  const tapped = await tap(page);
  await learner.open("/s/lock", 2);
  await learner.run("B", "SET lock_timeout = '700ms'");
  await learner.enter("B", "SELECT pg_advisory_lock(42)");
  await expect(learner.row(5)).toContainText("ERROR 55P03");
  await learner.run("A", "SELECT pg_advisory_unlock(42)");
  await learner.input("A").fill("SELECT 'half typed");

  await keepFromRecovering(page);
  await tapped.sockets[0].close();
  await expect(page.getByRole("alert")).toContainText("The connection to the server was lost.");
  await expect(learner.rows).toHaveCount(6);
  await learner.button("Replay to step 5").click();
  await expect(page.locator(".status")).toContainText("Live");
  expect(tapped.sockets).toHaveLength(2);
  await expect(learner.row(5)).toContainText("ERROR 55P03");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(learner.input("A")).toHaveValue("SELECT 'half typed");
  await learner.step();
  await expect(learner.row(7).locator(".value")).toHaveText("true");
});

test("when the sandbox dies the page says so, and can go on", async ({ page, learner }) => {
  await learner.open("/s/lock", 4);
  await learner.run("A", "SELECT pg_backend_pid() + 0 AS backend");
  const backend = await learner.row(5).locator(".value").innerText();
  const postmaster = Number(execFileSync("ps", ["-o", "ppid=", "-p", backend], { encoding: "utf8" }));
  expect(postmaster).toBeGreaterThan(1);
  process.kill(postmaster, "SIGQUIT");
  await expect(page.getByRole("alert")).toContainText("Your history is kept.");
  await expect(page.locator(".status")).toHaveText("Disconnected");
  await learner.button("Replay to step 5").click();
  await expect(learner.button("Cancel B’s query")).toBeVisible();
  await learner.step(2);
  await expect(learner.head("B")).toContainText("Holds lock 42");
});

test("a page that carries a recording plays it with no server", async ({ page, learner }) => {
  const tapped = await tap(page);
  await learner.open("/s/lock", 6);
  const live = await page.locator(".timeline").innerText();
  // Starting over sends frames too, which would empty the recording.
  const recording = JSON.stringify(tapped.frames);
  await learner.button("Start over").click();
  await page.route("/s/lock", async (route) => {
    const response = await route.fetch();
    const body = (await response.text()).replace('{"id":', `{"recording":${recording},"id":`);
    await route.fulfill({ response, body });
  });
  await learner.open("/s/lock", 6);
  await expect(page.locator(".status")).toContainText("Recorded");
  expect(await page.locator(".timeline").innerText()).toBe(live);
  await expect(page.getByRole("textbox")).toHaveCount(0);
  expect(tapped.sockets).toHaveLength(1);
});

for (const [id, steps] of Object.entries({ "mvcc/long-transaction-vacuum": 11, "on-call/idle-in-transaction": 8 })) {
  test(`an untouched replay of ${id} does not differ`, async ({ page, learner, course }) => {
    await learner.open(`${course}/s/${id}`, steps);
    await page.reload();
    await learner.button("Resume").click();
    await expect(page.locator(".status")).toContainText("Live");
    await expect(page.getByRole("alert")).toHaveCount(0);
  });
}

test("a replay that differs says so briefly", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await learner.run("A", "SELECT repeat(random()::text, 100)");
  await page.reload();
  await learner.button("Resume").click();
  await expect(page.getByRole("alert")).toHaveText(/^The replay differs at step 1\. .{50,200}$/);
});
