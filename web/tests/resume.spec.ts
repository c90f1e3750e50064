// A lesson's run after a restart, a pause, a reload or Back.

import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { wholeChromium } from "./chromium";
import { expect, Server, serve, test } from "./harness";
import { Learner } from "./learner";
import { socketsOf } from "./sites";

const fixtures = join(import.meta.dirname, "fixtures");

/** Stopping the server would cut off the request for the verdict, which the browser logs as an error. */
async function awaitVerdict({ page }: Learner): Promise<void> {
  await expect(page.locator("#verdict")).toContainText("Verified");
}

/** Leaves B waiting after 4 rows, with SQL queued behind the wait. */
async function queueBehindWait(learner: Learner, url = ""): Promise<void> {
  await learner.open(`${url}/s/lock`);
  await awaitVerdict(learner);
  await learner.step(4);
  await learner.enter("B", "SELECT 'was queued'");
  await expect(learner.page.locator(".queued")).toHaveCount(1);
}

async function expectQueueToRun(learner: Learner, rows: number): Promise<void> {
  await learner.enter("A", "SELECT pg_advisory_unlock(42)");
  await expect(learner.row(rows + 2).locator(".value")).toHaveText("was queued");
  await expect(learner.page.getByRole("alert")).toHaveCount(0);
}

for (const signal of ["SIGINT", "SIGKILL"] as const) {
  test(`queued SQL outlasts a server that is restarted after ${signal}`, ({ page, learner }) =>
    new Server([fixtures]).runFor(async (server) => {
      await queueBehindWait(learner, server.url);
      await server.stop(signal);
      await expect(page.getByRole("alert")).toContainText("Your history is kept.");
      await server.start();
      // A server that shuts down ends the run. After a crash, the page waits for it.
      if (signal === "SIGINT") await learner.button("Replay to step 4").click();
      await expect(page.locator(".status")).toContainText("Live");
      await learner.settle(4);
      await expectQueueToRun(learner, 4);
    }));
}

test("queued SQL outlasts an idle pause", ({ page, learner }) =>
  serve([fixtures, "--idle", "3s"], async (url) => {
    await queueBehindWait(learner, url);
    await expect(page.locator(".status")).toHaveText("Paused");
    await expectQueueToRun(learner, 4);
  }));

test("a reload comes back at the same step, with all that was typed, and takes no server yet", async ({
  page,
  learner,
}) => {
  await queueBehindWait(learner);
  await learner.run("A", "CREATE TABLE mine AS SELECT 'typed' AS word");
  await page.getByLabel("It keeps waiting").check();
  await learner.input("B").fill("SELECT 'unsent");
  const sockets = socketsOf(page);
  await page.reload();

  await learner.settle(5);
  await expect(page.locator(".queued")).toContainText("was queued");
  await expect(page.getByLabel("It keeps waiting")).toBeChecked();
  await expect(learner.input("B")).toHaveValue("SELECT 'unsent");
  expect(sockets).toEqual([]);
  await learner.step();
  await expect(page.locator(".answer")).toContainText("You were right");
  await learner.run("A", "TABLE mine");
  await expect(learner.row(7).locator(".value")).toHaveText("typed");
  await expectQueueToRun(learner, 7);

  await page.reload();
  await learner.button("Return to the lesson").click();
  await learner.settle(4);
});

test("a reload keeps the step that the reader was looking back at", async ({ page, learner }) => {
  await learner.open("/s/lock", 4);
  await learner.button("Look at step 2").click();
  await page.reload();
  await learner.settle(2);
  await learner.button("Jump to now").click();
  await learner.settle(4);
});

test("Back from another page comes back at the same step", async ({ page, learner }) => {
  await learner.open("/s/lock", 6);
  await learner.story.getByRole("link", { name: "a deadlock" }).click();
  await expect(page).toHaveURL(/deadlock/);
  await learner.settle(0);
  await page.goBack();
  await learner.settle(6);
  await learner.run("B", "SELECT pg_advisory_unlock(42)");
  await expect(learner.row(7).locator(".value")).toHaveText("true");
});

test("a page that the browser kept for Back holds no sandbox, and goes on", async ({ playwright, launchOptions }) => {
  const browser = await playwright.chromium.launch({
    ...launchOptions,
    executablePath: wholeChromium, // the cache is the browser's, and not the engine's
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });
  await serve([fixtures, "--max-sandboxes", "1"], async (url) => {
    const page = await browser.newPage();
    const learner = new Learner(page);
    await learner.open(`${url}/s/lock`, 2);
    await page.evaluate(() => {
      window.isKept = true;
    });
    await learner.open(`${url}/s/deadlock`, 1);
    await expect(page.locator(".status")).toContainText("Live");
    // Playwright's locators do not follow a page out of that cache, so this goes by the protocol underneath.
    const devtools = await page.context().newCDPSession(page);
    const evaluate = async (expression) => (await devtools.send("Runtime.evaluate", { expression })).result.value;
    await evaluate("history.back()");
    await expect.poll(() => evaluate("window.isKept && document.querySelector('.status').innerText")).toBe("Paused");
    await evaluate("document.querySelector('.dock .primary').click()");
    await expect.poll(() => evaluate("document.querySelector('.timeline').innerText")).toContain("already taken");
  }).finally(() => browser.close());
});

test("two tabs keep a place each, and Start over forgets one", async ({ page, learner }) => {
  await learner.open("/s/lock", 3);
  const other = new Learner(await page.context().newPage());
  await other.open("/s/lock", 1);
  await page.reload();
  await learner.settle(3);

  await learner.button("Start over").click();
  const sockets = socketsOf(page);
  await page.reload();
  await learner.settle(0);
  await expect(page.locator(".status")).toHaveText("Not started");
  expect(sockets).toEqual([]);
  await other.page.reload();
  await other.settle(1);
});

test("new prose keeps the place, and new steps start the lesson again and say so", async ({ page, learner }) => {
  const file = test.info().outputPath("lock.md");
  cpSync(join(fixtures, "lock.md"), file);
  await new Server([test.info().outputDir]).runFor(async (server) => {
    const edit = async (from: string, to: string) => {
      await awaitVerdict(learner);
      await server.stop("SIGINT");
      writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
      await server.start();
      await page.reload();
    };
    await learner.open(`${server.url}/s/lock`, 1);
    await learner.run("B", "SELECT 'mine'");
    await edit("A number stands", "A key stands");
    await expect(learner.story).toContainText("key stands");
    await learner.settle(2);

    await edit("A> BEGIN;", "A> START TRANSACTION;");
    await expect(page.getByRole("alert")).toContainText("This lesson has changed");
    await learner.settle(0);
    await learner.input("B").press("ArrowUp");
    await expect(learner.input("B")).toHaveValue("SELECT 'mine'");
    await awaitVerdict(learner);
  });
});

test("with storage blocked a lesson runs, and says that a reload will lose its place", async ({ page, learner }) => {
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException("denied", "SecurityError");
    };
    for (const area of ["localStorage", "sessionStorage"]) Object.defineProperty(window, area, { get });
  });
  await learner.open("/s/lock", 2);
  await expect(page.locator(".banner")).toContainText("a reload will lose it");
});

test("with storage full, other lessons make room", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await page.evaluate(() => {
    for (let size = 1 << 22; size >= 1; size >>= 1) {
      try {
        sessionStorage.setItem(`lockstep.lesson.v1:other:${size}`, "x".repeat(size));
      } catch {
        // A smaller one may still fit.
      }
    }
  });
  await learner.step(2);
  await page.reload();
  await learner.settle(2);
});
