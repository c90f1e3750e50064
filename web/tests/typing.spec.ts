import { expect, test } from "./harness";

test("SQL typed into both sessions runs until one waits, and what follows is queued", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await learner.run("A", "SELECT pg_advisory_lock(5)");
  await learner.run("B", "SELECT pg_advisory_lock(5)");
  await expect(learner.row(2)).toContainText(/yours.*Waiting for lock 5 held by A/);
  await learner.enter("B", "SELECT 'dropped'; \nSELECT 'kept'");
  await expect(page.locator(".queued")).toHaveCount(2);
  await learner.button(/^Remove .*dropped/).click();
  await expect(page.locator(".queued")).toHaveCount(1);
  await learner.enter("A", "SELECT pg_advisory_unlock(5)");
  await learner.settle(4);
  await expect(learner.row(3)).toContainText("Resumed after step 3");
  await expect(learner.row(4).locator(".value")).toHaveText("kept");
  await expect(page.locator(".queued")).toHaveCount(0);
});

test("Shift+Enter adds a line, Up recalls, and an error is underlined where it is", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await learner.input("A").fill("SELECT '🐘🐘🐘🐘',");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("nowhere, 2");
  await page.keyboard.press("Enter");
  await expect(learner.row(1).locator("mark")).toHaveText("nowhere");
  await page.keyboard.press("ArrowUp");
  await expect(learner.input("A")).toHaveValue("SELECT '🐘🐘🐘🐘',\nnowhere, 2");
  await learner.run("A", "SELECT 1; SELECT 1 + elsewhere");
  await expect(learner.row(2).locator("mark")).toHaveText("elsewhere");
});

test("text that is refused comes back, with the reason", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await learner.enter("A", "SELECT 'never closed");
  await expect(page.getByRole("alert")).toContainText(/quote/i);
  await expect(learner.input("A")).toHaveValue("SELECT 'never closed");
  await learner.run("A", "SELECT 'closed'");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a notification reaches its listener's lane", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await learner.run("A", "LISTEN jobs");
  await learner.enter("B", "NOTIFY jobs, 'seven'");
  await expect(page.locator('.card[data-session="A"]').last()).toContainText("Notified on jobs seven from B");
});
