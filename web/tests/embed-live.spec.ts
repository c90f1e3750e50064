// "Run it live", off the straight path.

import { join } from "node:path";
import type { Page, WebSocketRoute } from "@playwright/test";
import { bare, open, players, stock, tag } from "./embeds";
import { expect, keepFromRecovering } from "./harness";
import { button, lockstep, rowsOf, socketsOf, step, test, write } from "./sites";

test.beforeEach(({ docs }) => expect(docs).toBeTruthy());

const liveTag = (server: string, folder = "docs/lockstep") =>
  `<script src="/${folder}/embed.js" data-server="${server}"></script>`;

/** Keeps the page's first op of this kind from the server. Gives, once there is one, the means to let it through. */
async function holdOp(page: Page, op: string): Promise<{ held: Promise<() => void> }> {
  let onHeld: ((release: () => void) => void) | undefined;
  const held = new Promise<() => void>((resolve) => {
    onHeld = resolve;
  });
  await page.routeWebSocket(/\/ws\?/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((message) => {
      if (!onHeld || JSON.parse(String(message)).op !== op) return server.send(message);
      onHeld(() => server.send(message));
      onHeld = undefined;
    });
  });
  return { held };
}

for (const [op, move, rows] of [
  ["load", "Next step", 3],
  ["replay", "Next step", 3],
  ["replay", "Back", 1],
] as const) {
  test(`"${move}" counts while the server has yet to ${op}`, async ({ page, host, friend }) => {
    const { held } = await holdOp(page, op);
    await open(page, host, stock + liveTag(friend));
    const player = players(page).first();
    await expect(players(page)).toHaveCount(4);
    await step(player, 2);
    await button(player, "Run it live").click();
    const release = await held;
    await button(player, move).click();
    await expect(rowsOf(player)).toHaveCount(rows);
    release();
    await expect(player.locator(".status")).toContainText("Live");
    await expect(rowsOf(player)).toHaveCount(rows);
  });
}

test("after a lost connection, a later block starts again at its own first step", async ({ page, host, friend }) => {
  const sockets: WebSocketRoute[] = [];
  await page.routeWebSocket(/\/ws\?/, (socket) => {
    sockets.push(socket);
    socket.connectToServer();
  });
  await keepFromRecovering(page);
  await open(page, host, stock + liveTag(friend));
  await expect(players(page)).toHaveCount(4);
  const player = players(page).nth(1);
  await button(player, "Run it live").click();
  await expect(player.locator(".status")).toContainText("Live");
  await step(player);
  await sockets[0]?.close();
  await button(player, "Start again").click();
  await expect(player.locator(".status")).toContainText("Live");
  await expect(player.locator('.head[data-session="B"]')).toContainText("Waiting for A");
  await step(player);
  await expect(rowsOf(player)).toContainText(["COMMIT"]);
});

test("a page that stays open never runs the source of a later export", async ({ context, host, friend }) => {
  const markdown = (units: number) =>
    `\`\`\`lockstep-setup\nCREATE TABLE t AS SELECT ${units} AS n;\n\`\`\`\n\n\`\`\`lockstep\nA> TABLE t;\n\`\`\`\n`;
  const deploy = (units: number) => {
    write(join(host.folder, "changing.md"), markdown(units));
    return lockstep("export", join(host.folder, "changing.md"), "--out", join(host.folder, "changing"));
  };
  await deploy(111);
  // The browser logs the missing file, which the usual page would count as a fault.
  const page = await context.newPage();
  const sockets = socketsOf(page);
  await open(page, host, bare(markdown(111)) + liveTag(friend, "changing"));
  await expect(players(page)).toHaveCount(1);
  await deploy(222);
  await button(players(page), "Run it live").click();
  await expect(page.getByRole("alert")).toContainText("The docs have changed since this page was opened. Reload it.");

  await page.route("**/*.md.txt", (route) => route.fulfill({ contentType: "text/html", body: "<h1>Welcome</h1>" }));
  const answered = page.waitForResponse("**/*.md.txt");
  await button(players(page), "Run it live").click();
  await answered;
  await expect(page.getByRole("alert")).toContainText("Reload it.");
  await page.unrouteAll();
  await step(players(page));
  await expect(rowsOf(players(page))).toContainText(["111"]);
  expect(sockets).toEqual([]);

  await open(page, host, bare(markdown(222)) + liveTag(friend, "changing"));
  await button(players(page), "Run it live").click();
  await expect(players(page).locator(".status")).toContainText("Live");
  await step(players(page));
  await expect(rowsOf(players(page))).toContainText(["222"]);
});

test("a server that refuses the file is not said to be down", async ({ page, host, friend }) => {
  const body = "---\nlockstep: {requires: 99}\n---\n```lockstep\nA> SELECT 1;\n```\n";
  await page.route("**/*.md.txt", (route) => route.fulfill({ body }));
  await open(page, host, stock + liveTag(friend));
  await button(players(page).first(), "Run it live").click();
  await expect(page.getByRole("alert")).toContainText("PostgreSQL 99");
  await expect(page.getByRole("alert")).not.toContainText("may be down");
});

test("of a superuser's export, only what an ordinary role can run is offered live", async ({ page, host, friend }) => {
  const example = (setup: string, sql: string) =>
    `\`\`\`lockstep-setup\n${setup}\n\`\`\`\n\n\`\`\`lockstep\nA> ${sql}\n\`\`\`\n\n`;
  const markdown =
    example("CREATE ROLE clerk;", "SELECT 1;") +
    example("SELECT 2;", "CREATE ROLE auditor;") +
    example("SELECT 3;", "SELECT 3;");
  write(join(host.folder, "root.md"), markdown);
  await lockstep("export", "--superuser", join(host.folder, "root.md"), "--out", join(host.folder, "root"));
  await open(page, host, bare(markdown) + liveTag(friend, "root"));
  await expect(players(page)).toHaveCount(3);
  for (const player of [players(page).nth(0), players(page).nth(1)]) {
    await expect(player.getByText("Needs a superuser, so it cannot run live")).toBeVisible();
    await expect(button(player, "Run it live")).toHaveCount(0);
    await step(player);
  }
  await button(players(page).last(), "Run it live").click();
  await expect(players(page).last().locator(".status")).toContainText("Live");
});

test("of two tags, either may name the server", async ({ page, host, friend }) => {
  const expectLive = async () => {
    await expect(page.getByRole("button", { name: "Run it live" })).toHaveCount(4);
    await expect(players(page)).toHaveCount(4);
  };
  for (const plain of [tag, tag.replace("embed.js", "embed.js?v=2")]) {
    for (const tags of [plain + liveTag(friend), liveTag(friend) + plain]) {
      for (const loading of ["src", "defer src", 'type="module" src']) {
        await open(page, host, stock + tags.replaceAll("src", loading));
        await expectLive();
      }
    }
  }

  await open(page, host, stock + tag);
  await expect(players(page)).toHaveCount(4);
  await page.evaluate(
    (html) => document.body.append(document.createRange().createContextualFragment(html)),
    liveTag(friend),
  );
  await expectLive();
  await button(players(page).first(), "Run it live").click();
  await expect(players(page).first().locator(".status")).toContainText("Live");
});

test("an example that no server would take is not offered live", async ({ page, host, friend }) => {
  const markdown = "```lockstep-setup\n\\i rows.sql\n```\n\n```lockstep\nA> SELECT 1;\n```\n";
  write(join(host.folder, "large/rows.sql"), `SELECT length('${"x".repeat(1 << 20)}');\n`);
  write(join(host.folder, "large/example.md"), markdown);
  await lockstep("export", join(host.folder, "large"), "--out", join(host.folder, "large-export"));
  await open(page, host, bare(markdown) + liveTag(friend, "large-export"));
  await expect(players(page).getByText("Too large to run live")).toBeVisible();
  await expect(button(players(page), "Run it live")).toHaveCount(0);
});
