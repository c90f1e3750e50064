import { readFileSync } from "node:fs";
import { violationsOn } from "./axe";
import { expect, phone } from "./harness";
import { drop, paste } from "./imports";
import { test, verify } from "./player";

const sample = (name: string) => readFileSync(new URL(`../../server/check/importer/testdata/${name}`, import.meta.url));

test("a pasted log runs with its setup, and a link to it warns of real data", async ({ page, player }, {
  outputDir,
}) => {
  const dialog = page.getByRole("dialog", { name: "Open a server log" });
  await player.open();
  await paste(player, sample("statements.log").toString());
  await expect(dialog.getByRole("combobox")).toContainText("deadlock of processes 16756 and 16757");
  await dialog.getByLabel("Setup").fill("SELECT 1;\nSELECT 1 / 0;");
  await player.button("Open as a scenario").click();
  await expect(dialog.getByRole("status")).toContainText("line 2 of the setup: setup failed");

  await drop(page, { "schema.sql": sample("statements-setup.sql") });
  await expect(dialog.getByLabel("Setup")).toHaveValue(/CREATE TABLE basket/);
  expect(await violationsOn(page)).toEqual([]);
  await page.screenshot({ path: `${outputDir}/dialog.png` });
  await player.button("Open as a scenario").click();
  await expect(dialog).toBeHidden();
  const markdown = await player.share("Copy as Markdown");
  expect(markdown).toContain("The victim differs: it is A in the log, and B here.");
  verify(markdown);

  await player.button("Run all").click();
  await player.settle(8);
  await player.choose("Share this run");
  const sharing = page.getByRole("dialog", { name: "Share by link" });
  await expect(sharing.getByRole("alert")).toContainText("real data from a server log");
  await expect(sharing.getByRole("status")).toHaveText("Not copied yet.");
  await page.screenshot({ path: `${outputDir}/link.png` });
  expect(await page.evaluate(() => navigator.clipboard.readText())).not.toContain("#v1.");
});

test("a file for each window becomes a session each", async ({ page, player }) => {
  await player.open();
  const shows = (got: string) => `SELECT pg_try_advisory_lock(7) AS got;\n got\n-----\n ${got}\n(1 row)\n`;
  await drop(page, { "left.txt": Buffer.from(`db=# ${shows("f")}`), "right.txt": Buffer.from(`db=# ${shows("t")}`) });
  await expect(page.getByRole("dialog", { name: "Open a psql transcript" })).toContainText("It is ready to run.");
  await player.button("Open as a scenario").click();
  await expect(player.reading).toHaveText("2 sessions · 2 steps");
  expect(await player.share("Copy as Markdown")).toMatch(/right> SELECT[^>]* t\n[^>]*left> SELECT/);
});

test("a labelled script that is dropped on the editor leaves its text alone", async ({ page, player }) => {
  await player.open();
  await player.editor.pressSequentially("My own notes.");
  await drop(page, { "labelled.sql": sample("labelled.sql") }, player.editor);
  await expect(page.getByRole("dialog", { name: "Open a labelled script" })).toContainText("It is ready to run.");
  await expect(player.editor).toHaveText("My own notes.");
  await player.button("Replace my Markdown").click();
  await expect(player.reading).toHaveText("2 sessions · 6 steps");
});

test("ordinary SQL and Markdown are only pasted", async ({ page, player }) => {
  await player.open();
  for (const text of ["SELECT f(\na=> 1); -- T1\n", `Look:\n\`\`\`\n${sample("two-windows.txt")}\`\`\`\n`]) {
    const answer = page.waitForResponse(
      (response) => response.request().postData() === text && /spec$/.test(response.url()),
    );
    await paste(player, text);
    expect(await (await answer).json()).not.toHaveProperty("kind");
  }
  await expect(player.editor).toContainText("a=> 1");
  await expect(player.editor).toContainText("one=# BEGIN;");
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test.describe("on a phone", () => {
  test.use({ viewport: phone });
  test("a lone deadlock entry gives a draft", async ({ page, player }) => {
    const dialog = page.getByRole("dialog", { name: "Open a server log" });
    await player.open();
    await drop(page, { "entry.log": sample("deadlock-entry.log") });
    await expect(dialog.getByRole("status")).toHaveText("It has 1 incident.");
    expect(await dialog.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    await player.button("Open as a scenario").click();
    await expect(player.editor).toContainText("The log has a deadlock at line 1");
  });
});
