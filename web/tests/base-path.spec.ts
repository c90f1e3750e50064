import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { test as inClass } from "./classroom";
import { expect, serve } from "./harness";
import { test as base } from "./player";
import { searched } from "./searches";
import { button, test as onSite, rowsOf, step, write } from "./sites";

const root = "/team/lockstep/";
const mounting = [join(import.meta.dirname, "fixtures"), "--base-path", root];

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
    ({}, use) => serve(mounting, (origin) => use(origin + root)),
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

onSite("another site frames a scenario, and runs its own live", async ({ page, host, docs }) => {
  await serve([...mounting, "--origin", host.origin], async (origin) => {
    const blocks = readFileSync(join(docs, "stock.md"), "utf8").matchAll(/^```.*\n([^`]*)```$/gm);
    write(
      join(host.folder, "mounted.html"),
      `<!doctype html><meta charset="utf-8"><iframe src="${origin}${root}embed/lock" width="700"></iframe>
      ${[...blocks].map(([, code = ""]) => `<pre><code>${code.replaceAll("<", "&lt;")}</code></pre>`).join("")}
      <script src="/docs/lockstep/embed.js" data-server="${origin}${root}"></script>`,
    );
    await page.goto("/mounted.html");
    const frame = page.frameLocator("iframe");
    await expect(frame.getByText("Verified against PostgreSQL")).toBeVisible();
    await step(frame.locator("lockstep-player"));
    await expect(frame.getByRole("link", { name: "Open in Lockstep" })).toHaveAttribute("href", `${root}s/lock`);

    const own = page.locator("lockstep-player").first();
    await button(own, "Run it live").click();
    await expect(own.locator(".status")).toContainText("Live");
    await own.getByLabel("SQL for session A").pressSequentially("select upper('below');\n");
    await expect(rowsOf(own).last()).toContainText("BELOW");
  });
});

inClass.describe(() => {
  inClass.use({ serveArgs: [...mounting, "--public-url", "https://training.example"].join("\n") });

  inClass("a room is opened, joined and followed", async ({ classroom }) => {
    const trainer = await classroom.open();
    const { pathname } = new URL(classroom.url);
    expect(pathname).toMatch(new RegExp(`^${root}r/\\w{6}$`));
    const projector = await classroom.projector(trainer);
    await expect(projector.page.locator("main")).toContainText(`training.example${pathname}`);
    const learner = await classroom.join("Ada");
    const strays: string[] = [];
    for (const { page } of [trainer, projector, learner]) watch(page, strays);
    await trainer.lead("Follow", "One worker at a time");
    await trainer.step();
    await learner.page.goto(`${classroom.server.url}${root}rooms?code=${pathname.slice(-6).toLowerCase()}`);
    for (const person of [trainer, projector, learner]) {
      await expect(person.rows).toHaveCount(1);
      await expectLinksInside(person.page);
    }
    expect(await learner.page.context().cookies()).toMatchObject([{ path: pathname }]);
    expect(strays).toEqual([]);
  });
});
