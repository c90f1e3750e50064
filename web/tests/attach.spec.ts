import type { WebSocketRoute } from "@playwright/test";
import { violationsOn } from "./axe";
import { test as inRoom } from "./classroom";
import { expect, phone } from "./harness";
import { block, test, verify } from "./player";
import { connect, controlsOf, Psql, pass } from "./psql";

const counter = block("CREATE TABLE counter AS SELECT 0 AS n;", "setup") + block("A> SELECT n FROM counter;");
const increment = "SELECT n FROM counter \\gset\nUPDATE counter SET n = :n + 1;";

test("two held clients are stepped into a lost update, which is copied and searched", async ({ page, player }) => {
  await player.open();
  await player.editor.fill(counter);
  const command = await connect(player, { holds: true });
  const clients = ["ada", "bob"].map((name) => new Psql(command, name).type(increment));
  await pass(player, "ada", "SELECT n");
  await pass(player, "bob", "SELECT n");
  await pass(player, "ada", "SET n = 0 + 1");
  await expect(controlsOf(player, "ada")).toContainText("Stops at its next statement");
  await expect(player.button("Let it go in session ada")).toBeFocused();
  await expect(player.head("ada")).toContainText("your client");
  await expect(player.input("ada")).toHaveCount(0);
  await player.settle(3);
  await player.button("Release session bob").click();
  await player.settle(4);
  await player.run("A", "SELECT n FROM counter");
  await expect(player.row(5).locator(".value")).toHaveText("1");
  expect(await violationsOn(page)).toEqual([]);

  const copy = await player.share("Copy as Markdown");
  expect(copy).toContain("bob> UPDATE counter SET n = 0 + 1;");
  verify(copy);
  await player.button("Try every order of this run").click();
  await expect(player.button("Run again")).toBeVisible();
  for (const client of clients) expect([await client.quit(), client.output]).toEqual([0, "UPDATE 1\n"]);
});

test("a client waits for a lesson's lock, off script, and can be cancelled and crashed", async ({ page, learner }) => {
  await page.setViewportSize(phone);
  await learner.open("/s/lock", 2);
  const psql = new Psql(await connect(learner)).type("SELECT pg_advisory_lock(42);");
  await expect(learner.head("psql")).toContainText("Waiting for A");
  await learner.settle(3);
  await expect(learner.row(3)).toBeInViewport();
  await expect(learner.button("Return to the lesson")).toBeVisible();

  // Looking back disconnects nobody.
  await learner.button("Back").click();
  await learner.button("Jump to now").click();
  await learner.button("Cancel psql’s query").click();
  await expect.poll(() => psql.output).toContain("canceling statement due to user request");
  await learner.button("Crash session psql").click();
  await expect(learner.rows.last()).toContainText("Crashed");
  await expect(controlsOf(learner, "psql")).toHaveCount(0);
  expect(await psql.type("SELECT 1;").quit()).toBe(2);
});

test("the password outlasts Start over but not the socket, and a wrong one gets no lane", async ({ page, player }) => {
  const sockets: WebSocketRoute[] = [];
  await page.routeWebSocket(/\/ws\?/, (socket) => {
    sockets.push(socket);
    socket.connectToServer();
  });
  await player.open();
  const command = await connect(player);
  const first = new Psql(command).type("SELECT 'first';");
  await player.settle(1);
  await player.button("Start over").click();
  await expect(page.getByText("the password stays")).toBeVisible();
  await player.settle(0);
  expect(await first.type("SELECT 'too late';").quit()).toBe(2);
  const second = new Psql(command).type("SELECT 'second';");
  await player.settle(1);

  await sockets[0]?.close();
  await expect(page.getByText("Your clients need a new password")).toBeVisible();
  await player.settle(1);
  await player.run("psql", "SELECT 'typed'");
  await expect(player.rows.locator(".value")).toHaveText(["second", "typed"]);
  await second.quit();

  const stale = new Psql(command, "stale");
  expect(await stale.quit()).toBe(2);
  expect(stale.output).toContain("password");
  const third = new Psql(await connect(player)).type("SELECT 'third';");
  await player.settle(3);
  await expect(player.heads).toHaveText(["Session A", "Session B", "psql", "psql_2: your client"]);
  expect(await third.quit()).toBe(0);
});

inRoom("in a room, a client joins a run that one person drives, and outlasts a reload", async ({ classroom }) => {
  const trainer = await classroom.open();
  await trainer.lead("Follow", "One worker at a time");
  const ada = await classroom.join("Ada", { width: 1366, height: 768 });
  const shown = new Psql(await connect(trainer), "shown").type("SELECT 'for all';");
  await expect(ada.rows).toContainText(["for all"]);
  await expect(ada.button("Connect your own client")).toHaveCount(0);
  await expect(controlsOf(ada, "shown")).toHaveCount(0);

  await ada.button("Fork a copy").click();
  const own = new Psql(await connect(ada, { holds: true })).type("SELECT 'mine';");
  await expect(controlsOf(ada, "psql")).toContainText("mine");
  await ada.page.reload();
  await pass(ada, "psql", "mine");
  await ada.settle(2);
  await expect(trainer.rows).toHaveCount(1);
  expect([await shown.quit(), await own.quit(), own.output]).toEqual([0, 0, "mine\n"]);
});
