import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, serve } from "./harness";
import { test as base } from "./player";
import { searched } from "./searches";

const root = "/team/lockstep/";

/** Gathers what a page asks for on this host but outside the base path. */
function watch(page: Page, strays: string[]): void {
  const check = (url: string) => {
    const { hostname, pathname } = new URL(url);
    if (hostname === "127.0.0.1" && !pathname.startsWith(root)) strays.push(url);
  };
  page.on("request", (request) => check(request.url()));
  page.on("websocket", (socket) => check(socket.url()));
}

async function expectLinksInside(page: Page): Promise<void> {
  await expect(page.locator(`a[href^="/"]:not([href^="${root}"])`)).toHaveCount(0);
}

const test = base.extend<object, { mounted: string }>({
  mounted: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    ({}, use) => serve([join(import.meta.dirname, "fixtures"), "--base-path", root], (origin) => use(origin + root)),
    { scope: "worker" },
  ],
  baseURL: ({ mounted }, use) => use(mounted),
  page: async ({ page }, use) => {
    const strays: string[] = [];
    watch(page, strays);
    await use(page);
    expect(strays).toEqual([]);
  },
});

test("a lesson runs, tries every order, and opens in the playground", async ({ page, learner, player }) => {
  await learner.open("s/orders/race", 1);
  await expect(page.locator("#verdict")).toContainText("Verified");
  await expect(await searched(learner)).toContainText("All 16 orders ran.");
  await learner.open("s/lock");
  await player.choose("Open in playground");
  await expect(player.editor).toContainText("pg_advisory_lock(42)");
  await expectLinksInside(page);
});

test("the playground runs, and its links open", async ({ page, player, mounted }) => {
  await player.open("play");
  await player.run("A", "SELECT 'below'");
  const link = await player.share("Share this run");
  expect(link).toContain(`${mounted}play#v1.`);
  await player.open(link);
  await player.step();
  await expect(player.row(1).locator(".value")).toHaveText("below");
  await expectLinksInside(page);
  await player.button("Make this my draft").click();
  await player.button("Replace it").click();
  await expect(page).toHaveURL("play");
});
