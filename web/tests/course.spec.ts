import { join } from "node:path";
import type { Page } from "@playwright/test";
import { violationsOn } from "./axe";
import { test as base, expect, phone, serve } from "./harness";

// Relative addresses are those of a small course in a folder; `course` is the built-in one.
const test = base.extend<object, { team: string }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  team: [({}, use) => serve([join(import.meta.dirname, "team-course")], use), { scope: "worker" }],
  baseURL: ({ team }, use) => use(team),
});

const progressKey = "lockstep.progress.v1";
const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name });
const heading = (page: Page) => page.getByRole("heading", { level: 1 });

async function storeProgress(page: Page, stored: string): Promise<void> {
  await page.evaluate(([key, value]) => localStorage.setItem(key, value), [progressKey, stored] as const);
  await page.reload();
}

for (const viewport of [{ width: 1440, height: 900 }, phone]) {
  test(`at ${viewport.width} px, home runs a scenario in its first screen`, async ({ page, learner, course }) => {
    const sockets: string[] = [];
    page.on("websocket", (socket) => sockets.push(socket.url()));
    await page.setViewportSize(viewport);
    await page.goto(course);
    await expect(page.locator(".planned").first()).toBeInViewport({ ratio: 1 });
    await expect(link(page, "On call right now?")).toBeInViewport();
    expect(sockets).toEqual([]);
    await learner.button("Run it").click();
    await expect(learner.row(2)).toContainText("Waiting for lock 42 held by A");
    await expect(learner.row(2)).toBeInViewport();
    await learner.button("Run next").click();
    await expect(learner.head("B")).toContainText("Holds lock 42");
    await learner.enter("A", "SELECT pg_try_advisory_lock(42)");
    await expect(learner.row(4)).toContainText("false");
    expect(sockets).toHaveLength(1);
    await learner.button("Start over").click();
    await expect(learner.rows).toHaveCount(0);
    await expect(learner.button("Run it")).toBeVisible();
  });
}

test("home leads to the first lesson, the symptoms and the playground", async ({ page, course }) => {
  for (const [name, address] of [
    ["Start the course", /\/learn\/advisory\/\w/],
    ["On call right now?", /\/learn\/reference\/symptoms$/],
    ["Try it in the playground", /\/play$/],
  ] as const) {
    await page.goto(course);
    await expect(page.locator(".chapters > li")).toHaveCount(10);
    await link(page, name).click();
    await expect(page).toHaveURL(address);
  }
});

test("next and previous walk through every page, and the outline follows", async ({ page }) => {
  const titles = ["Locks", "Taking turns", "Giving up", "Help", "Symptoms"];
  await page.goto("/learn/locks");
  for (const [rel, order] of Object.entries({ next: titles, prev: titles.toReversed() })) {
    for (const title of order) {
      await expect(heading(page)).toHaveText(title);
      await expect(page.locator("[aria-current=page]")).toHaveText(title);
      if (title !== order.at(-1)) await page.locator(`[rel=${rel}]`).click();
    }
    await expect(page.locator(`[rel=${rel}]`)).toHaveCount(0);
  }
});

test("a card opens its scenario, which leads back to the lesson as finished", async ({ page, learner }) => {
  await page.goto("/learn/locks/turns");
  await link(page, "Take a key 1 session · 1 step").click();
  await expect(page.getByRole("navigation", { name: "Breadcrumb" }).getByRole("link")).toHaveText([
    "Lockstep",
    "Locks",
    "Taking turns",
  ]);
  await expect(link(page, "what to do at work")).toHaveAttribute("href", "/learn/locks/turns#at-work");
  await learner.step();
  await learner.button("Next: The second worker").click();
  await expect(page).toHaveURL("/learn/locks/turns#run-take");
  await expect(link(page, "Take a key")).toContainText("Finished");
  await expect(link(page, "Try a key")).not.toContainText("Finished");
  // Browsers hold this format, so a change to it needs a new key.
  expect(await page.evaluate((key) => localStorage.getItem(key), progressKey)).toBe('["runs/take"]');
});

test("on a phone, a scenario's top bar has the way back and a menu", async ({ page, learner }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  await learner.open("/s/runs/try");
  await link(page, "Taking turns").click();
  await expect(heading(page)).toHaveText("Taking turns");
  await page.goBack();
  await learner.button("Site menu").click();
  await link(page, "Search").click();
  await expect(page.getByRole("searchbox")).toBeFocused();
});

test("stored progress shows, says where to continue, and can be cleared", async ({ page, learner }) => {
  const begin = page.locator("#begin");
  await page.goto("/");
  await expect(link(page, "In no lesson")).toBeVisible();
  for (const [stored, label, address] of [
    ["{ not JSON", "Start the course", /turns$/],
    ['{"runs/take":true}', "Start the course", /turns$/],
    ['["runs/take","runs/try","runs/timeout"]', "Start the course", /turns$/],
    ['["runs/take","since/removed"]', "Continue: Taking turns", /turns#run-take$/],
    ['["runs/timeout"]', "Continue: Taking turns", /turns$/],
    ['["runs/try"]', "Continue: Giving up", /giving-up$/],
  ] as const) {
    await storeProgress(page, stored);
    await expect(begin, stored).toHaveText(label);
    await expect(begin, stored).toHaveAttribute("href", address);
  }
  await expect(page.locator(".chapter-head").first()).toContainText("1 of 3 finished");
  page.once("dialog", (dialog) => dialog.dismiss());
  await learner.button("Clear progress").click();
  await expect(begin).toHaveText("Continue: Giving up");
  page.once("dialog", (dialog) => dialog.accept());
  await learner.button("Clear progress").click();
  await expect(begin).toHaveText("Start the course");
  await page.reload();
  await expect(page.getByRole("main")).not.toContainText("finished");
});

test("code can be copied, and a wide table scrolled by keyboard", async ({ page, learner, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.setViewportSize(phone);
  await page.goto("/learn/locks/turns");
  await learner.button("Copy").click();
  await expect(learner.button("Copied")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    "SELECT pg_advisory_xact_lock(42); -- until COMMIT",
  );
  await page.goto("/learn/help/symptoms");
  const table = page.getByRole("group", { name: "Table" });
  await page.locator("main .cap a").press("Tab");
  await expect(table).toBeFocused();
  await page.keyboard.press("ArrowRight");
  await expect.poll(() => table.evaluate((box) => box.scrollLeft)).toBeGreaterThan(0);
});

test("search answers as one types, and the address keeps the query", async ({ page, course }) => {
  await page.goto(`${course}/search`);
  await page.keyboard.type("40p01");
  await expect(page).toHaveURL(/q=40p01$/);
  await expect(page.locator(".hits a").first()).toHaveAttribute("href", /sqlstate\/40P01/);
  await page.getByRole("searchbox").fill("pg_try_advisory_lock");
  await expect(page.locator(".hits mark").first()).toHaveText("pg_try_advisory_lock");
  await page.getByRole("searchbox").fill("<img src=x> zzz");
  await expect(page.getByRole("status")).toHaveText("Nothing was found.");
  await expect(link(page, "Start from a symptom")).toHaveAttribute("href", "/learn/reference/symptoms");
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("<img src=x> zzz");
});

test("search says how it read the query, and knows a pasted error", async ({ page, course }) => {
  await page.goto(`${course}/search`);
  await page.getByRole("searchbox").fill("deadlok xylophone");
  await expect(page.getByRole("status")).toContainText("each result has only some. Read “deadlok” as “deadlock”.");
  await expect(page.locator(".hits li").first()).toContainText("Without “xylophone”");
  await expect(page.locator("#hits > p a")).toHaveText("Start from a symptom");

  const frames = "\tat org.postgresql.jdbc.PgStatement.execute(PgStatement.java:496)\n".repeat(100);
  await page.getByRole("searchbox").fill(`PSQLException: ERROR: canceling statement due to lock timeout\n${frames}`);
  await expect(page.getByRole("status")).toContainText("This looks like SQLSTATE 55P03.");
  await expect(page.locator(".hits a").first()).toHaveAttribute("href", "/learn/reference/sqlstate/55P03");
  await expect(page.locator("#hits > p")).toHaveCount(0);
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("search finds a section of a page, and SQL in a scenario", async ({ page }) => {
    await page.goto("/");
    await link(page, "Search").click();
    await page.getByRole("searchbox").fill("xact commit");
    await page.getByRole("searchbox").press("Enter");
    await expect(page.locator(".hits p")).toHaveText(["SELECT pg_advisory_xact_lock(42); -- until COMMIT"]);
    await link(page, "Taking turns › At work").click();
    await expect(page).toHaveURL("/learn/locks/turns#at-work");
    await page.goto("/search?q=55P03");
    await expect(page.locator(".hits a")).toHaveText(["Symptoms", "Time out"]);
  });
});

/** Visits each kind of page, with some progress stored. */
async function walk(page: Page, course: string, check: (state: string) => Promise<void>): Promise<void> {
  test.slow();
  await page.goto("/");
  await storeProgress(page, '["runs/take"]');
  const builtIn = ["/learn/reference/table-modes", "/learn/reference/symptoms", "/search?q=lock", "/keys", "/"];
  const small = ["/", "/learn/locks", "/learn/locks/turns", "/learn/help/symptoms", "/search"];
  for (const address of [...small, ...builtIn.map((path) => course + path)]) {
    await page.goto(address);
    await check(address);
  }
  await page.getByRole("button", { name: "Run it" }).click();
  await expect(page.getByRole("button", { name: "Run next" })).toHaveAttribute("aria-disabled", "false");
  await check("a wait on the home page");
  await page.goto("/s/runs/try");
  await page.getByRole("button", { name: "Site menu" }).click();
  await check("the site menu");
}

for (const colorScheme of ["light", "dark"] as const) {
  for (const viewport of [{ width: 1440, height: 900 }, phone]) {
    test(`no axe violations, ${colorScheme} at ${viewport.width} px`, async ({ page, course }) => {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      await walk(page, course, async (state) => {
        expect.soft(await violationsOn(page), state).toEqual([]);
      });
    });
  }
}

test("no sideways scroll at 320 px, on any page of the course", async ({ page, course }) => {
  const check = async (state: string) => {
    await page.evaluate(() => document.fonts.ready);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), state).toBe(320);
  };
  await page.setViewportSize({ width: 320, height: 640 });
  await walk(page, course, check);
  await page.goto(course);
  const pages = await page
    .locator(".chapters a")
    .evaluateAll((links) => links.map((a) => a.getAttribute("href") ?? ""));
  for (const address of pages) {
    await page.goto(course + address);
    await check(address);
  }
});
