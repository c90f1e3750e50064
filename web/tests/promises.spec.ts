// What the release f867f85 stored or wrote, opened by today's pages. server/testdata/f867f85/README.md tells of the files.

import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, serve } from "./harness";
import { Player } from "./player";
import { editor } from "./searches";
import { test as base, button, lockstep, rowsOf, socketsOf, step, write } from "./sites";

const made = join(import.meta.dirname, "testdata/f867f85");
const scenarios = join(import.meta.dirname, "../../server/testdata/f867f85/scenarios");
const stored = (name: string): Record<string, string> => JSON.parse(readFileSync(join(made, name), "utf8"));

const test = base.extend<{ player: Player }, { today: string }>({
  today: [({ host }, use) => serve([scenarios, "--origin", host.origin], use), { scope: "worker" }],
  player: ({ page }, use) => use(new Player(page)),
});

async function restoreStorage(page: Page, origin: string): Promise<void> {
  await page.goto(`${origin}/keys`);
  await page.evaluate((items) => {
    for (const [key, value] of Object.entries(items)) localStorage.setItem(key, value);
  }, stored("local-storage.json"));
}

/** The release's run had a wait that a timeout ended, and one that a commit ended. */
async function expectTheReleasesRun(player: Player): Promise<void> {
  await expect(player.page.locator(".timeline")).toContainText(
    /BEGIN;.*n = 2.*lock_timeout.*n = 0.*55P03.*n \* 21.*Waiting for.*COMMIT;.*Resumed.*héllo 42/,
  );
}

test("a playground draft has its text, sessions, input, history and run", async ({ page, player, today }) => {
  await restoreStorage(page, today);
  // The second time, the draft is as today's page has saved it.
  for (const visit of ["first", "second"]) {
    await player.open(`${today}/play`);
    await expect(player.editor, visit).toContainText("# Für später 🐘");
    await expect(player.reading).toHaveText("2 sessions · 4 steps");
    await expect(player.input("B")).toHaveText("SELECT 'unsent'");
    await player.button("Replay it").click();
    await expectTheReleasesRun(player);
    await player.input("C").fill("");
    await player.input("C").press("ArrowUp");
    await expect(player.input("C")).toHaveText("SELECT 'héllo ' || n AS greeting FROM t");
  }
});

test("progress shows, and a challenge has its draft", async ({ page, today }) => {
  await restoreStorage(page, today);
  await page.goto(today);
  await expect(page.getByRole("link", { name: /^The last lamp/ })).toContainText("Finished");
  await expect(page.getByRole("link", { name: /^Two workers, one key/ })).not.toContainText("Finished");
  await page.goto(`${today}/s/challenge`);
  await expect(editor(page)).toHaveValue("-- my own attempt\nLOCK counter;");
});

test("a shared run plays to its end", async ({ player, today }) => {
  await player.open(today + stored("links.json").run);
  await expect(player.reading).toHaveText("3 sessions · 8 steps");
  await player.step(4);
  // The timeout may come before the step that waits for it, so rows cannot be counted from here on.
  for (const shown of ["55P03", "n * 21", "COMMIT;"]) {
    await player.primary.click();
    await expect(player.page.locator(".timeline")).toContainText(shown);
    await expect(player.primary).toHaveAttribute("aria-disabled", "false");
  }
  await player.primary.click();
  await expectTheReleasesRun(player);
});

test("a shared text opens with its prediction", async ({ player, today }) => {
  await player.open(today + stored("links.json").text);
  await expect(player.editor).toContainText("B asks for the same key. What happens?");
  await expect(player.reading).toHaveText("2 sessions · 3 steps");
});

function docsPage(tags: string): string {
  const markdown = readFileSync(join(scenarios, "stock.md"), "utf8");
  const blocks = [...markdown.matchAll(/^```.*\n([^`]*)```$/gm)].map(([, code]) => `<pre><code>${code}</code></pre>`);
  return `<!doctype html><html lang="en"><meta charset="utf-8"><title>Docs</title>${tags}<main>${blocks.join("")}</main>`;
}

test("today's embed.js plays the release's export, recorded and live", async ({ page, host, today }) => {
  cpSync(join(made, "export"), join(host.folder, "lockstep"), { recursive: true });
  const dist = join(import.meta.dirname, "../../static/dist");
  for (const name of readdirSync(dist).filter((name) => name.startsWith("embed")))
    cpSync(join(dist, name), join(host.folder, "lockstep", name));
  const tag = `<script src="/lockstep/embed.js" data-server="${today}" data-theme="dark" defer></script>`;
  write(join(host.folder, "recorded.html"), docsPage(tag));
  const sockets = socketsOf(page);
  await page.goto("/recorded.html");
  const player = page.locator("lockstep-player");
  await expect(player.getByText("Verified against PostgreSQL 15.20")).toBeVisible();
  await step(player, 3);
  await expect(rowsOf(player).last()).toContainText("Waiting for");
  await step(player);
  await button(player, "Next step").click();
  await expect(rowsOf(player).last()).toContainText("épuisé");
  expect(sockets).toEqual([]);

  await button(player, "Run it live").click();
  await expect(player.locator(".status")).toContainText("Live");
  expect(sockets).toHaveLength(1);
});

test("the release's frame tag shows a scenario that runs", async ({ page, host, today }) => {
  const tags = `<iframe src="${today}/embed/stock" title="Stock" width="100%"></iframe>
    <script src="${today}/embed.js" defer></script>`;
  write(join(host.folder, "framed.html"), `<!doctype html><html lang="en"><title>Docs</title>${tags}`);
  await page.goto("/framed.html");
  const frame = page.frameLocator("iframe").locator("body");
  await step(frame, 3);
  await expect(rowsOf(frame).last()).toContainText("Waiting for");
});

test("an export replaces the release's in its folder", async ({ host }) => {
  const out = join(host.folder, "exported-again");
  cpSync(join(made, "export"), out, { recursive: true });
  await lockstep("export", join(scenarios, "queue.md"), "--out", out);
  expect(existsSync(join(out, "source/stock.md.txt"))).toBe(false);
  expect(existsSync(join(out, "s/queue.html"))).toBe(true);
});
