import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { bare, open, players, stock, tag } from "./embeds";
import { expect, serve } from "./harness";
import { button, expectAccessible, generators, lockstep, rowsOf, socketsOf, step, test, write } from "./sites";

// A name that is not loopback's makes the page an insecure context, as plain http is anywhere else.
test.use({
  launchOptions: ({ launchOptions }, use) =>
    use({ ...launchOptions, args: ["--host-resolver-rules=MAP docs.test 127.0.0.1"] }),
});

for (const [name, build] of Object.entries(generators)) {
  test(`a ${name} site steps through an example, recorded and live`, async ({ page, host, docs, friend }) => {
    const sockets = socketsOf(page);
    await page.goto(await build(host, name, docs, `data-server="${friend}"`));
    await expect(players(page)).toHaveCount(4);
    const [first, second] = [players(page).nth(0), players(page).nth(1)];
    await expect(page.locator("pre:visible", { hasText: "A>" })).toHaveCount(0);
    await expect(page.locator("pre:visible", { hasText: "CREATE" })).toHaveCount(4);
    await expect(first.getByText(/^Verified against PostgreSQL \d+\.\d+$/)).toBeVisible();
    await expect(first.locator(".status")).toContainText("Recorded");

    await step(first, 3);
    await expect(rowsOf(first).last()).toContainText("Waiting for");
    const [a, b] = await Promise.all(
      ["A", "B"].map((s) => first.locator(`.card[data-session=${s}]`).last().boundingBox()),
    );
    expect(b?.x).toBeGreaterThan((a?.x ?? 0) + (a?.width ?? 0));
    await button(first, "Start over").click();
    await expect(rowsOf(first)).toHaveCount(0);

    // The second block starts where the first one ends.
    await expect(second.locator('.head[data-session="B"]')).toContainText("Waiting for A");
    await step(second);
    await expect(rowsOf(second)).toContainText(["Resumed after step 4"]);
    expect(sockets).toEqual([]);

    await button(second, "Run it live").click();
    await expect(second.locator(".status")).toContainText("Live");
    await expect(rowsOf(second)).toContainText(["Resumed after step 4"]);
    await step(second);
    await expect(rowsOf(second).last()).toContainText("épuisé <b>");
    // MkDocs opens its search on "s" and turns the page on "p".
    await second.getByLabel("SQL for session B").pressSequentially("select upper(item) from stock;\n");
    await expect(rowsOf(second).last()).toContainText("LAMP");
    await button(second, "Start over").click();
    await expect(rowsOf(second)).toHaveCount(0);
    await expect(second.locator('.head[data-session="B"]')).toContainText("Waiting for A");
    await button(second, "All steps").click();
    await expect(rowsOf(second)).toHaveCount(2);
    await button(second, "Back to the recording").click();
    await expect(second.locator(".status")).toContainText("Recorded");
    expect(sockets).toHaveLength(1);
  });
}

test("line numbers inside the code are not part of it", async ({ page, host, docs }) => {
  await page.goto(await generators.Hugo(host, "inline", docs, "", false));
  await expect(players(page)).toHaveCount(4);
  await expect(page.getByText("Run it live")).toHaveCount(0);
});

test.describe("a page written by hand", () => {
  test.beforeEach(({ docs }) => expect(docs).toBeTruthy());

  test("the same text plays the run of its own scenario", async ({ page, host }) => {
    await open(page, host, stock + tag);
    await expect(players(page)).toHaveCount(4);
    for (const [index, answer] of ["42", "54"].entries()) {
      await step(players(page).nth(2 + index));
      await expect(rowsOf(players(page).nth(2 + index))).toContainText([answer]);
    }
  });

  for (const [what, from, to, plain] of [
    ["a block", "A> COMMIT;", "A> ROLLBACK;", ["A> ROLLBACK"]],
    ["an earlier block", "A> BEGIN;", "A> BEGIN READ WRITE;", ["A> BEGIN", "A> COMMIT"]],
    ["a setup", "1 AS units", "2 AS units", ["A> BEGIN", "A> COMMIT"]],
    ["the setup of a twin", "7 AS units", "8 AS units", ["AS answer"]],
    ["what stands between", "CREATE INDEX ON stock (item);", "A> SELECT 0;", ["A> SELECT 0", "A> COMMIT"]],
  ] as const) {
    test(`what depends on a change to ${what} stays plain text`, async ({ page, host }) => {
      await open(page, host, stock.replace(from, to) + tag);
      await expect(page.locator("pre:visible", { hasText: "A>" })).toContainText([...plain]);
      await expect(page.locator("pre:visible", { hasText: "A>" })).toHaveCount(plain.length);
      await step(players(page).last());
      await expect(rowsOf(players(page).last())).toContainText(["54"]);
    });
  }

  test("on plain http it plays, and the transcript can be seen and copied", async ({ context, host }) => {
    const page = await context.newPage();
    await open(
      page,
      host,
      `${stock + tag}<textarea id="paste"></textarea>`,
      host.origin.replace("127.0.0.1", "docs.test"),
    );
    expect(await page.evaluate(() => isSecureContext)).toBe(false);
    await expect(players(page)).toHaveCount(4);
    const player = players(page).nth(2);
    await button(player, "Transcript").click();
    await expect(player.locator("pre")).toBeVisible();
    await button(player, "Copy").click();
    await page.locator("#paste").press("ControlOrMeta+v");
    await expect(page.locator("#paste")).toHaveValue("A> SELECT units * 6 AS answer FROM stock;");
  });

  test("the page's styles and the player's leave each other alone", async ({ page, host }) => {
    const looks = (selector: string) =>
      page.locator(selector).evaluateAll((all) =>
        all.map((element) => {
          const style = getComputedStyle(element);
          return [...style]
            .filter((name) => !name.startsWith("--"))
            .map((name) => `${name}: ${style.getPropertyValue(name)}`);
        }),
      );
    const column = `<p class="own card button sr">Ours</p><div style="width: 700px">${stock}</div>`;
    await open(page, host, column);
    const own = await looks(".own");
    await open(page, host, column + tag);
    await expect(players(page)).toHaveCount(4);
    expect(await looks(".own")).toEqual(own);
    await step(players(page).first(), 3);
    await page.mouse.move(0, 0);
    const inside = await looks(".player .timeline *, .player .bar *");
    await page.addStyleTag({
      content: `html { font-size: 10px } * { font: italic 30px/3 serif !important; letter-spacing: 4px !important;
        text-transform: uppercase; color: #600; text-align: right; --ink: red } .card, button, code { display: none }
        lockstep-player { padding: 40px; display: inline !important }`,
    });
    expect(await looks(".player .timeline *, .player .bar *")).toEqual(inside);
  });

  test("it follows the page into the dark, fits a phone, and works by keyboard", async ({ page, host }) => {
    await page.emulateMedia({ colorScheme: "dark" });
    await open(
      page,
      host,
      `<style>pre { white-space: pre-wrap } .night { background: #111; color: oklch(0.9 0 0) }</style>${stock}${tag}`,
    );
    await expect(players(page)).toHaveCount(4);
    const player = players(page).first();
    await player.locator(".primary").focus();
    for (const key of ["Enter", "ArrowRight", "ArrowLeft", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
    await expect(rowsOf(player)).toHaveCount(3);
    await button(player, "Transcript").click();
    for (const background of ["rgb(255, 254, 251)", "rgb(26, 29, 33)"]) {
      await expect(player.locator(".player")).toHaveCSS("background-color", background);
      for (const width of [700, 320]) {
        await page.setViewportSize({ width, height: 800 });
        await expect(player.locator(".stage")).toHaveClass(width === 700 ? /pair/ : /stream/);
        await expectAccessible(page, "lockstep-player");
      }
      await page.evaluate(() => document.body.classList.add("night"));
    }
  });

  test("a page that changes without loading gets its players", async ({ page, host }) => {
    await open(page, host, `<div id="content"></div>${tag}`);
    for (const [html, count] of [
      [stock, 4],
      ["", 0],
      [stock, 4],
    ] as const) {
      await page.locator("#content").evaluate((content, html) => content.setHTMLUnsafe(html), html);
      await expect(players(page)).toHaveCount(count);
    }
  });

  test("a server that does not list the site is refused, and the recording goes on", async ({
    context,
    host,
    fixtures,
  }) => {
    const page = await context.newPage();
    await open(page, host, stock + tag.replace("src", `data-server="${fixtures}" src`));
    await expect(players(page)).toHaveCount(4);
    await button(players(page).first(), "Run it live").click();
    await expect(page.getByRole("alert")).toContainText("may not let this site in");
    await step(players(page).first());
  });

  test("on a full server the reader waits in line, and may leave it", async ({ page, host }) => {
    const args = [join(import.meta.dirname, "author-docs"), "--origin", host.origin, "--max-sandboxes", "1"];
    await serve(args, async (server) => {
      await open(page, host, stock + tag.replace("src", `data-server="${server}" src`));
      await expect(players(page)).toHaveCount(4);
      const [first, last] = [players(page).first(), players(page).last()];
      await button(first, "Run it live").click();
      await expect(first.locator(".status")).toContainText("Live");
      await button(last, "Run it live").click();
      await button(last, "Leave the line").click();
      await button(last, "Run it live").click();
      await expect(last.getByText("in line.")).toBeVisible();
      await button(first, "Back to the recording").click();
      await expect(last.locator(".status")).toContainText("Live");
      await expect(page.getByRole("alert")).toHaveCount(0);
    });
  });

  test("data of another version leaves the transcript, as having no script does", async ({ page, host }) => {
    await page.route("**/embed.json", (route) => route.fulfill({ json: { version: 2 } }));
    const warning = page.waitForEvent("console");
    await open(page, host, stock + tag);
    expect((await warning).text()).toContain("version 2");
    await expect(page.locator("pre:visible", { hasText: "A>" })).toHaveCount(4);
  });
});

test("20 examples and two tags load everything once, and open no socket", async ({ page, host, friend }) => {
  const markdown = Array.from(
    { length: 20 },
    (_, n) => `\`\`\`lockstep-setup\n\`\`\`\n\n\`\`\`lockstep\nA> SELECT ${n} + 100 AS n;\n\`\`\`\n`,
  ).join("\n");
  write(join(host.folder, "many.md"), markdown);
  await lockstep("export", join(host.folder, "many.md"), "--out", join(host.folder, "many"));
  const manyTag = `<script src="/many/embed.js" data-server="${friend}"></script>`;
  const sockets = socketsOf(page);
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await open(page, host, manyTag + bare(markdown));
  await expect(players(page)).toHaveCount(20);
  await step(players(page).last());
  await expect(rowsOf(players(page).last())).toContainText(["119"]);
  expect(requests.filter((url) => url.endsWith(".js"))).toHaveLength(1);
  expect(new Set(requests).size).toBe(requests.length);

  requests.length = 0;
  await open(page, host, manyTag + bare(markdown) + manyTag);
  await expect(players(page)).toHaveCount(20);
  expect(requests.filter((url) => url.endsWith("embed.json"))).toHaveLength(1);
  expect(sockets).toEqual([]);
});

test("embed.js is at most 30 KB gzip", ({ docs }) => {
  expect(gzipSync(readFileSync(join(docs, "lockstep/embed.js"))).length).toBeLessThanOrEqual(30_000);
});
