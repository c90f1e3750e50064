import type { Page } from "@playwright/test";
import { violationsOn } from "./axe";
import { expect, serve, test } from "./harness";
import { Learner } from "./learner";

const tour = "/s/advisory/tour";
const nextInLine = "Every server is taken. You are next in line.";

/** Serves the course with one sandbox, which another visitor has until `free` is called. */
function atCapacity(page: Page, use: (url: string, free: () => Promise<void>) => Promise<void>) {
  return serve(["--max-sandboxes", "1"], async (url) => {
    const other = await page.context().newPage();
    await new Learner(other).open(url + tour, 1);
    await use(url, () => other.close());
  });
}

test("in line, a lesson plays its recording and goes live where the reader is", ({ page, learner }) =>
  atCapacity(page, async (url, free) => {
    await learner.open(url + tour, 3);
    await expect(page.locator(".status")).toContainText("Recorded");
    await expect(page.locator(".banner")).toContainText(nextInLine);
    expect(await violationsOn(page)).toEqual([]);
    await learner.button("Back").click();
    await learner.enter("A", "SELECT 'kept';");

    await free();
    await expect(page.locator(".status")).toContainText("Live");
    await learner.settle(2);
    await expect(page.locator(".banner")).toHaveCount(0);
    await expect(learner.input("A")).toHaveValue("SELECT 'kept';");
    await learner.step();
    await learner.run("A", "SELECT 6 * 7 + 1;");
    await expect(learner.row(4)).toContainText("43");
  }));

test("the place moves up, and the demo and the playground run when their turn comes", ({ page, learner }) =>
  atCapacity(page, async (url, free) => {
    const home = await page.context().newPage();
    await home.goto(url);
    await home.getByRole("button", { name: "Run it" }).click();
    await expect(home.locator(".banner")).toContainText(nextInLine);

    await page.goto(`${url}/play`);
    await learner.enter("A", "SELECT 6 * 7 + 1;");
    await expect(page.locator(".banner")).toContainText("You are number 2 in line.");

    await free();
    await expect(home.locator(".timeline > li").first()).toBeVisible();
    await expect(page.locator(".banner")).toContainText(nextInLine);
    await home.close();
    await expect(learner.row(1)).toContainText("43");
  }));

test("a check and a search wait in line, and Stop ends the wait", ({ page, learner }) =>
  atCapacity(page, async (url, free) => {
    const challenge = await page.context().newPage();
    await challenge.goto(`${url}/s/challenges/lost-update`);
    await challenge.getByRole("button", { name: "Check", exact: true }).click();
    await expect(challenge.locator(".verdict")).toContainText(nextInLine);

    await learner.open(url + tour);
    await learner.button("Try every order").click();
    await expect(page.getByRole("dialog")).toContainText("You are number 2 in line.");
    await learner.button("Stop").click();
    await expect(page.getByRole("dialog")).toContainText("Nothing was run.");

    await free();
    await expect(challenge.locator(".verdict")).toContainText("Not yet");
  }));

test("an idle run pauses, and the next step brings it back", ({ page, learner }) =>
  serve(["--idle", "3s"], async (url) => {
    await learner.open(url + tour, 1);
    await expect(page.locator(".banner")).toContainText("Paused while you were away.");
    await expect(page.locator(".status")).toHaveText("Paused");
    await expect(page.getByRole("alert")).toHaveCount(0);
    await learner.step();
    await expect(learner.head("A")).toContainText("Holds");
  }));

test("a run that a limit ends says why, and starts over", async ({ page, learner, course }) => {
  await learner.open(course + tour, 1);
  const fill = "EXECUTE format('CREATE TABLE t%s AS SELECT repeat(''x'', 1000) FROM generate_series(1, 40000)', n)";
  await learner.enter("A", `DO $$ BEGIN FOR n IN 1..20 LOOP ${fill}; END LOOP; END $$;`);
  await expect(page.getByRole("alert")).toContainText("128 MiB");
  await learner.button("Start over").click();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await learner.settle(0);
  await learner.step(2);
});
