import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect } from "../tests/harness";
import { button, rowsOf, step } from "../tests/sites";
import { test } from "./harness";
import { guide } from "./recipe";

const players = (page: Page) => page.locator("lockstep-player");

/** The block's own text, outside any player. */
const plainBlocks = (page: Page) => page.locator("pre:visible", { hasText: "A>" });

/** Keeps these requests waiting, until the function that it gives is called. */
async function holdBack(page: Page, url: RegExp): Promise<() => void> {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route(url, (route) => released.then(() => route.continue()));
  return release;
}

test("every block of steps is a player", async ({ page, generator }, { outputDir }) => {
  await page.goto(generator.page);
  await expect(players(page)).toHaveCount(generator.blocks);
  await expect(plainBlocks(page)).toHaveCount(0);
  await expect(page.locator("pre:visible", { hasText: "CREATE TABLE" })).toHaveCount(1);
  await expect(page.locator("script[src*='embed.js']")).toHaveCount(1);
  if (generator.hasTitle) await expect(page.getByText("Two buyers", { exact: true })).toBeVisible();
  await expect(page.locator(":is(.linenos, .lnt, .line-number):visible")).toHaveCount(0);

  const [first, second] = [players(page).nth(0), players(page).nth(1)];
  await step(first, 3);
  await expect(rowsOf(first).last()).toContainText("Waiting for");
  await step(second, 2);
  await expect(rowsOf(second).last()).toContainText("épuisé <b> & {{ gone }}");
  for (const player of (await players(page).all()).slice(2)) {
    if (generator.secondTab && (await player.isHidden())) {
      await page.locator(generator.secondTab).click();
      await expect(players(page).nth(2)).toBeHidden();
    }
    await step(player);
    await expect(rowsOf(player)).toContainText(["AS form"]);
  }
  if (generator.secondTab) await expect(players(page).nth(2)).toBeHidden();
  await page.evaluate(() => scrollTo(0, 0));
  await page.screenshot({ path: join(outputDir, "light.png"), fullPage: true });
});

test("players wait until Docusaurus has taken over its page @docusaurus", async ({ page, generator }) => {
  const release = await holdBack(page, /assets\/js\/(?!main|runtime).*\.js$/);
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  const index = page.waitForResponse("**/embed.json");
  await page.goto(generator.page, { waitUntil: "commit" });
  await (await index).finished();
  await page.evaluate(() => new Promise((resolve) => requestIdleCallback(resolve)));
  expect(requests.filter((url) => url.includes("/runs/"))).toEqual([]);
  release();
  await expect(players(page)).toHaveCount(generator.blocks);
});

test("players that come before VitePress's scripts leave its page whole @vitepress", async ({ page, generator }) => {
  const release = await holdBack(page, /assets\/stock\.md.*\.js$/);
  await page.goto(generator.page, { waitUntil: "commit" });
  await expect(players(page)).toHaveCount(generator.blocks);
  await step(players(page).first());
  release();
  await page.waitForFunction("document.querySelector('#app').__vue_app__");
  await expect(page.getByText("That is the last word.")).toBeVisible();
  await expect(rowsOf(players(page).first())).toHaveCount(1);
});

test("the example that init writes plays as it is", async ({ page, generator }) => {
  await page.goto(generator.page.replace("stock", "first-example"));
  await expect(players(page)).toHaveCount(2);
  await step(players(page).last());
  await expect(rowsOf(players(page).last())).toContainText(["Resumed"]);
});

test("links lead to pages with their own players", async ({ page, generator }) => {
  let loads = 0;
  page.on("load", () => loads++);
  await page.goto("./", { waitUntil: "networkidle" });
  await step(players(page));
  await expect(rowsOf(players(page))).toContainText(["pg_try_advisory_lock"]);

  await page.getByRole("link", { name: "Every kind of fence" }).first().click();
  await expect(players(page)).toHaveCount(generator.blocks);
  await step(players(page).first());
  await expect(rowsOf(players(page).first())).toContainText(["BEGIN"]);

  await page.goBack();
  await expect(players(page)).toHaveCount(1);
  await expect(players(page)).toContainText("pg_try_advisory_lock");
  await expect(plainBlocks(page)).toHaveCount(0);
  if (generator.isOnePageApp) expect(loads).toBe(1);
});

test("a player follows the site into the dark", async ({ page, generator }, { outputDir }) => {
  await page.goto(generator.page, { waitUntil: "networkidle" });
  const player = players(page).first();
  await step(player, 3);
  await expect(player.locator(".player")).toHaveCSS("color-scheme", "light");
  for (const control of generator.toDark) await page.locator(control).click();
  await expect(player.locator(".player")).toHaveCSS("color-scheme", "dark");
  await expect(rowsOf(player)).toHaveCount(3);
  await page.screenshot({ path: join(outputDir, "dark.png") });
});

test("it runs live, and keys reach the player and not the site", async ({ page, generator }) => {
  await page.goto(generator.page, { waitUntil: "networkidle" });
  const address = page.url();
  const player = players(page).nth(1);
  await player.locator(".primary").focus();
  for (const key of ["ArrowRight", "ArrowLeft", "ArrowRight"]) await page.keyboard.press(key);
  await expect(rowsOf(player)).toHaveCount(1);

  await button(player, "Transcript").press("ArrowLeft");

  // A copy button that covered it would show only under the pointer.
  await button(player, "Run it live").hover();
  await button(player, "Run it live").click();
  await expect(player.locator(".status")).toContainText("Live");
  const input = player.getByLabel("SQL for session B");
  // These search, turn the page or open help in one generator or another.
  await input.pressSequentially("select upper('s/f?n.p,');");
  for (const key of ["ArrowLeft", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(rowsOf(player).last()).toContainText("S/F?N.P,");
  expect(page.url()).toBe(address);
});

test("no draft is published", ({ site }) => {
  expect(site.log).toMatch(/left out.*\n.*secret.*: it is/);
  const files = readdirSync(site.folder, { recursive: true, withFileTypes: true }).filter((item) => item.isFile());
  const holding = (text: string) =>
    files.map((file) => join(file.parentPath, file.name)).filter((path) => readFileSync(path).includes(text));
  expect(holding("Not for readers yet")).toEqual([]);
  expect(holding("That is the last word")).toContainEqual(expect.stringMatching(/lockstep\/source\/stock\.mdx?\.txt$/));
});

test("the guide names the version that is tested", ({ generator }) => {
  const pins = ["package.json", "conda-packages.txt"].map((name) => readFileSync(join(import.meta.dirname, name)));
  const [, version] = pins.join("").match(new RegExp(`${generator.folder}(?:/core)?(?:=|": ")([\\d.]+)`)) ?? [];
  expect(guide).toMatch(new RegExp(`\\| \\[${generator.heading}\\]\\S+ \\| ${version} \\|`));
});
