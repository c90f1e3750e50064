import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test as inRoom, type Person } from "./classroom";
import { expect, phone, serve } from "./harness";
import { Player, verify } from "./player";
import { test as base, button, expectAccessible, lockstep, rowsOf, socketsOf, step, write } from "./sites";

const folder = join(import.meta.dirname, "cluster-docs");
const pooled = join(folder, "pooled.md");

const test = base.extend<{ player: Player }, { cluster: string }>({
  cluster: [({ host }, use) => serve([folder, "--origin", host.origin], use), { scope: "worker" }],
  player: ({ page }, use) => use(new Player(page)),
});

test("a lock belongs to a server connection, whichever client has that", async ({ page, learner, cluster }) => {
  const servers = page.getByRole("list", { name: "Servers" }).getByRole("listitem");
  const spoken = page.locator(".stage > [role=status]");
  await learner.open(`${cluster}/s/pooled`, 1);
  await expect(learner.row(1)).toContainText(/on server connection 1.*Connection 1 took lock 42.*Back in the pool/);
  await expect(learner.head("A")).not.toContainText("Holds");
  await expect(learner.locks).toContainText("server connection 1 holds it, stranded with no client");
  await expect(spoken).toHaveText(
    "Step 1. A on server connection 1: done. Lock 42 is stranded on server connection 1.",
  );

  await learner.step(3);
  await expect(learner.row(2)).not.toContainText(/took/i);
  await expect(learner.row(3)).toContainText("held by B on server connection 1");
  await expect(learner.row(4)).toContainText("Waiting for a free server connection");
  await expect(learner.locks).toContainText("server connection 1 holds it, now serving B");
  await expect(servers).toHaveText([
    "PgBouncer transaction mode, pool of 2",
    "Connection 1: B, lock 42",
    "Connection 2: A",
    "Waiting for one: C",
  ]);
  await expectAccessible(page);

  await learner.step();
  await expect(learner.row(5)).not.toContainText(/released/i);
  await expect(learner.head("A")).toContainText("Waiting for server connection 1");
  await learner.step();
  await expect(learner.row(6)).toContainText(/Connection 1 released lock 42.*Connection 2 took lock 42/);
  await page.setViewportSize(phone);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(servers.last()).toHaveText("Connection 2: lock 42 stranded");
  await expectAccessible(page);
});

test("the standby has its own lanes, locks and state", async ({ page, learner, cluster }) => {
  const servers = page.getByRole("list", { name: "Servers" });
  await learner.open(`${cluster}/s/standby`, 2);
  await expect(page.locator(".head:has(.tag)")).toHaveText([/Session B.*standby/]);
  await expect(learner.locks.getByRole("listitem")).toHaveText([/on the primary.*A holds/, /on the standby.*B holds/]);
  await expect(servers).toHaveText("Standby streaming");
  await learner.step(3);
  await expect(servers).toHaveText("Standby held back");
  await expect(learner.row(5)).toContainText("Waiting for the standby to confirm the commit");
  await expect(learner.button(/^What if/)).toHaveCount(0);
  await learner.step(3);
  await expect(servers).toHaveText("Standby promoted");
  await expect(learner.locks.getByRole("listitem")).toHaveText([/on the standby/]);
  await expect(page.locator(".tables h3")).toHaveText("Committed in job on the promoted standby");
});

test("the playground's switch edits the text, and makes the run again", async ({ page, player, cluster }) => {
  const mode = page.getByLabel("Pooler");
  const tried = player.row(2).locator(".value");
  await player.open(`${cluster}/play`);
  await mode.selectOption("transaction");
  await expect(player.editor).toContainText("pooler: {mode: transaction, size: 2}");
  await player.run("A", "SELECT pg_try_advisory_lock(1)");
  await player.run("B", "SELECT pg_try_advisory_lock(1)");
  await expect(tried).toHaveText("true");
  const copy = await player.share("Copy as Markdown");
  expect(copy).toContain("-- B uses server connection 1");
  verify(copy);

  await mode.selectOption("session");
  await expect(tried).toHaveText("false");
  await page.getByLabel("Server connections").selectOption("1");
  await expect(player.head("B")).toContainText("Waiting for a free server connection");
  await page.reload();
  await expect(mode).toHaveValue("session");
  await mode.selectOption("");
  await expect(player.head("A")).toContainText("Holds lock 1");
  await expect(tried).toHaveText("false");
  await expect(page.locator(".served, .servers")).toHaveCount(0);
  await expect(player.editor).not.toContainText("lockstep");

  await player.input("A").pressSequentially("\\repl");
  await expect(page.getByRole("option", { name: /replication/ })).toBeVisible();
});

test("an embed shows the pool, recorded and live", async ({ page, host, cluster }) => {
  await lockstep("export", pooled, "--out", join(host.folder, "pooled"));
  const [, code] = /```sql lockstep\n([^`]*)```/.exec(readFileSync(pooled, "utf8")) ?? [];
  const tag = `<script src="/pooled/embed.js" data-server="${cluster}"></script>`;
  write(join(host.folder, "pooled.html"), `<!doctype html><meta charset="utf-8"><pre>${code}</pre>${tag}`);
  await page.goto("/pooled.html");
  const player = page.locator("lockstep-player");
  await step(player);
  await expect(player.locator(".servers")).toContainText("Connection 1: lock 42 stranded");
  await button(player, "Run it live").click();
  await expect(player.locator(".status")).toContainText("Live");
  await step(player, 3);
  await expect(rowsOf(player).last()).toContainText("Waiting for a free server connection");
});

inRoom.describe(() => {
  inRoom.use({ serveArgs: folder });
  inRoom("a class and its projector see the pool", async ({ classroom }) => {
    const trainer = await classroom.open();
    await trainer.lead("Follow", "A lock left in the pool");
    const watchers = [await classroom.join("Ada"), await classroom.projector(trainer)];
    await trainer.step();
    for (const { page } of watchers) await expect(page.locator(".servers")).toContainText("lock 42 stranded");
  });
});

test("without PgBouncer, an author's file is skipped and the switch is off", ({ page, player }) =>
  serve([folder, "--pgbouncer", "none"], async (url) => {
    const sockets = socketsOf(page);
    for (const path of ["s", "embed"]) {
      await page.goto(`${url}/${path}/pooled`);
      await expect(page.getByRole("note")).toContainText(/skipped here: it needs PgBouncer.*apt-get install/);
      await expect(page.locator("#verdict")).toContainText("Not verified");
      await expect(page.getByText("-- C waits for a free server connection")).toBeVisible();
    }
    expect(sockets).toEqual([]);
    await player.open(`${url}/play`);
    await expect(page.getByLabel("Pooler")).toBeDisabled();
    await expect(page.getByLabel("Pooler")).toHaveAccessibleDescription(/needs PgBouncer/);
  }));

inRoom.describe("without PgBouncer", () => {
  inRoom.use({ serveArgs: "--pgbouncer\nnone" });

  inRoom("a built-in lesson plays its recording, alone and in a room", async ({ classroom }) => {
    const expectRecorded = async ({ page }: Person) => {
      await expect(page.getByText(/recorded elsewhere.*apt-get install pgbouncer/)).toBeVisible();
      await expect(page.locator(".timeline > li").first()).toContainText("on server connection 1");
    };
    const reader = await classroom.visitor();
    await reader.open(`${classroom.server.url}/s/advisory/transaction-pooling`, 2);
    await expectRecorded(reader);
    await expect(reader.page.locator(".status")).toContainText("Recorded");
    await expect(reader.page.locator("#verdict")).toContainText("Not verified");
    await expect(reader.input("A")).toHaveCount(0);
    expect(reader.frames).toEqual([]);
    const title = await reader.title.innerText();

    const trainer = await classroom.open();
    await trainer.lead("Follow", title);
    const [ada, projector] = [await classroom.join("Ada"), await classroom.projector(trainer)];
    await trainer.step();
    await expect(projector.rows).toHaveCount(1);
    await expect(ada.whereabouts).toHaveText("On your own for this one");
    await ada.step(2);
    for (const person of [trainer, ada, projector]) await expectRecorded(person);
  });
});

test("without PgBouncer, an export plays the shipped recording, and does not call it verified", async ({
  page,
  learner,
  host,
}) => {
  const file = join(import.meta.dirname, "../../scenarios/advisory/transaction-pooling.md");
  const out = join(host.folder, "skipped");
  await lockstep("export", file, "--pgbouncer", "none", "--out", out);
  await learner.open("/skipped/s/transaction-pooling.html", 1);
  await expect(learner.row(1)).toContainText("on server connection 1");
  await expect(page.locator("#verdict")).toContainText("Not verified: it needs PgBouncer");
  expect(JSON.parse(readFileSync(join(out, "embed.json"), "utf8")).files).toEqual([]);
});
