import type { WebSocketRoute } from "@playwright/test";
import { expect, keepFromRecovering } from "./harness";
import { block, test, verify } from "./player";
import { finished } from "./searches";

test("what is typed runs, waits and queues, and is copied as Markdown that verifies", async ({ page, player }) => {
  await player.open();
  // The second is entered while the server is still starting.
  await player.enter("A", "CREATE TABLE t (n int);\nINSERT INTO t VALUES (1);\nBEGIN;\nUPDATE t SET n = 2;");
  await player.enter("B", "UPDATE t SET n = 3 RETURNING n");
  await expect(player.row(5)).toContainText("Waiting for A's transaction");
  await player.enter("B", "\\d t");
  await expect(page.locator(".queued")).toContainText("\\d t");
  await player.enter("A", "COMMIT");
  await player.settle(7);
  await expect(player.row(7)).toContainText("integer");
  await player.run("A", "SELECT n, nowhere FROM t");
  await expect(player.row(8).locator("mark")).toHaveText("nowhere");

  await page.context().grantPermissions(["clipboard-read"]);
  const markdown = await player.share("Copy as Markdown");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(markdown);
  expect(markdown).toContain("B> UPDATE t SET n = 3 RETURNING n;\n-- B waits for A");
  verify(markdown);
  expect(() => verify(markdown.replace("-- B waits for A", ""))).toThrow();
});

test("Markdown is copied where there is no clipboard API", async ({ page, player }) => {
  await page.addInitScript(() => Reflect.deleteProperty(Navigator.prototype, "clipboard"));
  await player.open();
  await player.run("A", "SELECT 'over plain http'");
  await player.share("Copy as Markdown");
  await player.editor.press("ControlOrMeta+v");
  await expect(player.editor).toContainText("A> SELECT 'over plain http';");
});

test("a crash and a jump of the clock are completed, highlighted and captioned", async ({ page, player }) => {
  const input = player.input("A");
  await player.open();
  for (const command of ["\\crash", "\\advance", "\\retry", "\\endretry"]) {
    await input.fill("");
    await input.pressSequentially(command.slice(0, -2));
    await expect(page.getByRole("listbox").getByRole("option")).toHaveCount(1);
    await input.press("Tab");
    await expect(input.locator(".cm-command")).toHaveText(command);
  }
  await player.run("A", "BEGIN");
  await player.run("A", "SELECT pg_advisory_xact_lock(1)");
  await player.run("B", "SELECT pg_advisory_lock(1)");
  await player.run("B", "\\crash");
  await expect(player.row(4)).toContainText(/Stopped waiting.*Crashed the connection was cut/);
  await player.run("A", "\\crash");
  await expect(player.row(5)).toContainText(
    "Crashed the connection was cut, and its transaction rolled backReleased lock 1",
  );
  await player.enter("A", "\\advance 30s");
  await expect(player.row(6)).toContainText("The clock moves on by 30s for every session");
});

test("an input highlights, completes and recalls", async ({ page, player }) => {
  const input = player.input("A");
  await player.open();
  await input.pressSequentially("select pg_try_advisory_x");
  await expect(input.locator(".cm-keyword")).toHaveText("select");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText([
    /^pg_try_advisory_xact_lock/,
    /^pg_try_advisory_xact_lock_shared/,
  ]);
  await input.press("Tab");
  await input.pressSequentially("7");
  await expect(input).toHaveText("select pg_try_advisory_xact_lock(7)");
  await input.press("Enter");
  await expect(player.row(1).locator(".value")).toHaveText("true");

  await input.pressSequentially("\\d");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText([
    /describe a table/,
    /describe it with/,
    /list the indexes/,
    /list the tables/,
  ]);
  await input.press("Enter");
  await expect(player.row(2).locator(".sql")).toHaveText("\\d");

  await input.pressSequentially("1");
  await input.press("Shift+Enter");
  await expect(input.locator(".cm-line")).toHaveCount(2);
  await input.press("Backspace");
  for (const [key, text] of Object.entries({ ArrowUp: "\\d", ArrowDown: "1" })) {
    await input.press(key);
    await expect(input).toHaveText(text);
  }
  await input.press("Tab");
  await expect(player.input("B")).toBeFocused();
});

test("text that is refused comes back, with the reason", async ({ page, player }) => {
  await player.open();
  await player.enter("A", "SELECT 'never closed");
  await expect(page.getByRole("alert")).toContainText(/quote/i);
  await expect(player.input("A")).toHaveText("SELECT 'never closed");
});

test("sessions are added up to eight, renamed and removed", async ({ page, player }) => {
  await player.open();
  for (let added = 0; added < 6; added++) await player.button("Add session").click();
  await expect(player.button("8 sessions at most")).toBeDisabled();
  await player.run("H", "SELECT current_setting('application_name')");
  await player.input("H").fill("SELECT 'unsent'");

  await player.button("Name sessions").click();
  await expect(player.button("Remove session H")).toHaveCount(0);
  await player.button("Remove session C").click();
  for (const [name, fault] of Object.entries({ "no good": "letters, digits and _", A: "a name of its own" })) {
    await page.getByLabel("Name of session H").fill(name);
    await player.button("Save").click();
    await expect(page.getByRole("alert")).toContainText(fault);
  }
  await page.getByLabel("Name of session H").fill("mailer");
  await player.button("Save").click();
  await expect(player.row(1).locator(".value")).toHaveText("mailer");
  await expect(player.heads).toHaveCount(7);
  await expect(player.input("mailer")).toHaveText("SELECT 'unsent'");
});

for (const [starter, ending] of Object.entries({
  "Wait for a lock": "Took lock 42",
  "Fight over a row": "UPDATE 0",
  "Make a deadlock": "40P01",
})) {
  test(`the starter “${starter}” ends in a wait, and Enter goes on`, async ({ page, player }) => {
    await player.open();
    await page.getByRole("button", { name: starter }).click();
    await expect(player.head("B")).toContainText("Waiting for A");
    await page.keyboard.press("Enter");
    await expect(player.rows.last()).toContainText(ending);
  });
}

test("a dropped socket keeps the history and the typed text, and offers a replay", async ({ page, player }) => {
  const sockets: WebSocketRoute[] = [];
  await page.routeWebSocket(/\/ws/, (socket) => {
    socket.connectToServer();
    sockets.push(socket);
  });
  await keepFromRecovering(page);
  await player.open();
  await player.editor.fill(block("CREATE TABLE t AS SELECT 41 AS n;", "setup") + block("A> UPDATE t SET n = 42;"));
  await player.step();
  await player.input("A").fill("TABLE t");
  await sockets[0]?.close();
  await expect(page.getByRole("alert")).toContainText("Your history is kept");
  await player.button("Replay to step 1").click();
  await player.settle(1);
  await player.input("A").press("Enter");
  await expect(player.row(2).locator(".value")).toHaveText("42");
});

test("the editor marks a fault by line as one types", async ({ player }) => {
  await player.open();
  await player.editor.fill(`# Title\n\n${block("A> SELECT 1;\nB> \\nonsense")}`);
  await expect(player.reading).toContainText("Line 5 unknown command \\nonsense");
  await expect(player.editor.locator(".cm-line:has(.cm-lintRange-error)")).toHaveText("B> \\nonsense");
  await player.button("Line 5").click();
  await player.editor.press("Shift+End");
  await player.editor.pressSequentially("B> SELECT 2;");
  await expect(player.reading).toHaveText("2 sessions · 2 steps");
  await expect(player.editor.locator(".cm-lintRange-error")).toHaveCount(0);
});

test("the editor marks every fault, each from its column", async ({ player }) => {
  await player.open();
  await player.editor.fill(block("A> SELECT '🔒', 'open;\nB>SELECT 2;"));
  await expect(player.reading).toContainText(/Line 2 the quote .*and 1 more/);
  await expect(player.editor.locator(".cm-lintRange-error")).toHaveText(["'open;", "SELECT 2;"]);
});

test("a setup that fails, and output that differs, are marked by line", async ({ player }) => {
  await player.open();
  await player.editor.fill(block("SELECT 1;\nDROP TABLE missing;", "setup") + block("A> SELECT 1;"));
  await player.primary.click();
  await expect(player.reading).toContainText(/Line 3 .*missing/);
  await player.editor.fill(block("A> SELECT 1;\nA> SELECT 1 / 0;"));
  await player.editor.press("ControlOrMeta+Enter");
  await expect(player.reading).toContainText("Line 3 This step’s output is not what is written");
});

test("a scenario is stepped, played and run whole, and an edit starts a new run", async ({ page, player }) => {
  await player.open();
  await player.button("Start from an example").click();
  await player.step(2);
  await expect(player.editor.locator(".cm-up-next")).toContainText("A> UPDATE");
  await player.button("Play").click();
  await player.settle(4);
  await expect(player.primary).toHaveText("No step left");

  await player.editor.fill(block("x> SELECT 'one';\ny> SELECT 'two';"));
  await expect(page.getByText("Running that starts a new one")).toBeVisible();
  await expect(player.rows).toHaveCount(4);
  await player.primary.click();
  await expect(player.rows.locator(".value")).toHaveText(["one"]);
  await player.button("Run all").click();
  await expect(player.rows.locator(".value")).toHaveText(["one", "two"]);
  await expect(player.heads).toHaveText(["Session x", "Session y"]);
});

test("a part is chosen, and its story is told with its questions", async ({ page, player }) => {
  await player.open("/play?scenario=parts");
  await page.getByLabel("Part", { exact: true }).selectOption("2");
  await player.step();
  await expect(player.row(1)).toContainText("written: 1, your run: 0");
  await player.open("/play?scenario=lock");
  await player.button("Story").click();
  await player.step(2);
  await page.getByLabel("False").check();
  await player.step();
  await expect(page.locator(".answer")).toContainText("You were right");
});

test("a challenge runs with its starter", async ({ player }) => {
  const blocks = { starter: "SELECT 'starter';", always: "SELECT true;", solution: "SELECT 'solution';" };
  await player.open();
  await player.editor.fill(
    Object.entries(blocks)
      .map(([kind, body]) => block(body, kind))
      .join("\n"),
  );
  await player.button("Run all").click();
  await expect(player.rows.locator(".value")).toHaveText(["starter", "starter"]);
  await expect(player.page.locator(".comparison")).toHaveCount(0);
  expect(await finished(player.page)).toEqual([]);
});

test("a typed run is written into the empty editor", async ({ player }) => {
  await player.open();
  await player.run("B", "SELECT 6 * 7 AS answer");
  await player.button("Write this run down").click();
  await expect(player.editor).toContainText(/B> SELECT 6 \* 7 AS answer;.*42/);
  await expect(player.reading).toHaveText("1 session · 1 step");
});

test("the draft survives a reload", async ({ page, player }) => {
  await player.open();
  await player.button("Add session").click();
  await player.editor.fill("# Notes of mine");
  await player.run("C", "SELECT 'ran'");
  await player.input("B").fill("SELECT 'unsent'");
  await page.reload();
  await expect(player.editor).toHaveText("# Notes of mine");
  await expect(player.input("B")).toHaveText("SELECT 'unsent'");
  await player.input("C").press("ArrowUp");
  await expect(player.input("C")).toHaveText("SELECT 'ran'");
  await expect(player.rows).toHaveCount(0);
  await player.button("Replay it").click();
  await expect(player.row(1).locator(".value")).toHaveText("ran");
  expect(await page.evaluate(() => Object.keys(localStorage))).toEqual(["lockstep.play.v1"]);
});

test("a stored draft that makes no sense is passed over, and storage that fails is reported", async ({
  page,
  player,
}) => {
  await page.addInitScript(() => {
    Storage.prototype.getItem = () => '{"markdown": "", "part": 1, "sessions": 7}';
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await player.open();
  await player.run("A", "SELECT 1");
  await expect(page.getByRole("alert")).toContainText("a reload will lose it");
});

test("output that differs on every run is copied so that it still verifies", async ({ player }) => {
  await player.open();
  await player.run("A", "SELECT random()");
  const markdown = await player.share("Copy as Markdown");
  expect(markdown).toMatch(/A> SELECT random\(\);.*\.\.\./s);
  verify(markdown);
});
