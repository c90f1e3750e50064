import type { WebSocketRoute } from "@playwright/test";
import { expect, phone, test } from "./harness";

test("the tour runs from its first step to its last", async ({ page, learner, course }) => {
  await page.goto(course);
  await page.getByRole("link", { name: "Start the course" }).click();
  await page.locator(".scenario-card").first().click();
  await expect(page).toHaveURL(`${course}/s/advisory/tour`);
  const { steps } = JSON.parse((await page.locator("#lesson").textContent()) ?? "");
  await learner.step(3);
  await expect(learner.head("B")).toContainText("Waiting for A");
  await expect(learner.row(3)).toContainText("Waiting for lock 42 held by A");
  await learner.step();
  await expect(learner.row(4)).toContainText("Resumed after step 4");
  await expect(learner.head("B")).toContainText("Holds lock 42");
  await learner.step(steps.length - 4);
  await expect(learner.story).toContainText(`Step ${steps.length} of ${steps.length}`);
  await expect(page.locator(".comparison")).toHaveCount(0);
  await learner.primary.click();
  await expect(page).toHaveURL(/\/learn\/advisory\/.*#run-tour$/);
});

test("viewing opens no socket, and running opens one", async ({ page, learner }) => {
  const sockets: string[] = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await learner.open("/s/lock");
  await expect(page.locator("#verdict")).toContainText("Verified");
  expect(sockets).toEqual([]);
  await learner.step(2);
  await learner.button("Start over").click();
  await learner.settle(0);
  await learner.step(2);
  await expect(learner.row(2)).toContainText("Took lock 42 nobody else had it");
  expect(sockets).toEqual([expect.stringContaining("tables=1")]);
});

test("stories come as the learner reaches them, and name sessions by badge", async ({ learner }) => {
  await learner.open("/s/lock", 3);
  await expect(learner.story).not.toContainText("place in line");
  // Of "A number stands for the job. A asks for it first", only the second A is the session.
  await expect(learner.story.locator(".badge")).toHaveText(["A"]);
  await learner.step();
  await expect(learner.story.locator(".current")).toHaveText("B has only a place in line.");
  await expect(learner.story).not.toContainText("outlives");
  await learner.step(2);
  await expect(learner.story.getByRole("link", { name: "a deadlock" })).toHaveAttribute("href", "/s/deadlock");
});

test("a prediction hides later steps, and a wrong guess is explained", async ({ page, learner }) => {
  await learner.open("/s/lock", 2);
  await expect(page.getByRole("radio", { checked: true })).toHaveCount(0);
  await expect(page.locator(".planned")).toHaveCount(1);
  await expect(page.locator(".rest")).toHaveText("3 more steps, shown after your guess.");
  await learner.step();
  await expect(page.locator(".answer")).toContainText("What happenedFalse");
  await learner.step();
  for (const shown of [page.locator("legend"), learner.row(2), learner.row(4)]) await expect(shown).toBeInViewport();
  await page.getByLabel("It gets the lock").check();
  await learner.step();
  await expect(page.locator(".answer")).toContainText("Not this timeIt keeps waiting");
  await expect(page.locator(".answer")).toContainText("COMMIT releases only transaction locks.");
});

test("the live result decides a prediction, not the file", async ({ page, learner }) => {
  await learner.open("/s/lock", 2);
  await learner.run("A", "SELECT pg_advisory_unlock(42)");
  await page.getByLabel("True").check();
  await learner.step();
  await expect(page.locator(".answer")).toContainText("You were rightTrue");
  await expect(page.locator(".answer")).not.toContainText("The key is taken");
});

test("Play runs on by itself, and stops at a question and at Pause", async ({ page, learner }) => {
  await page.clock.install();
  await learner.open("/s/lock");
  await learner.button("Play").click();
  await expect(page.locator("legend")).toHaveText("What does B get when it tries?");
  await expect(learner.button("Play")).toBeVisible();
  await page.clock.runFor(60_000);
  await learner.settle(2);
  await page.clock.pauseAt(Date.now() + 600_000);
  await learner.button("Play").click();
  await learner.button("Pause").click();
  await learner.settle(3);
  await page.clock.runFor(60_000);
  await learner.settle(3);
});

test("Play runs its step, also past a question, if it is pressed while the run comes back", async ({
  page,
  learner,
}) => {
  const sockets: WebSocketRoute[] = [];
  let letReplay: (() => void) | undefined;
  await page.routeWebSocket(/\/ws\?/, (socket) => {
    sockets.push(socket);
    const server = socket.connectToServer();
    socket.onMessage((op) => {
      if (JSON.parse(String(op)).op === "replay") letReplay = () => server.send(op);
      else server.send(op);
    });
  });
  await learner.open("/s/lock", 2);
  await sockets[0]?.close();
  await expect.poll(() => letReplay).toBeDefined();
  await learner.button("Play").click();
  letReplay?.();
  await expect(page.locator("legend")).toContainText("A is about to COMMIT");
  await learner.settle(4);
});

test("no step follows Pause, also if the page stands still right after it", async ({ page, learner }) => {
  await page.clock.install();
  await learner.open("/s/lock");
  await page.clock.pauseAt(Date.now() + 600_000);
  await learner.button("Play").click();
  await learner.settle(1);
  await learner.button("Pause").click();
  await page.clock.fastForward(60_000);
  await learner.enter("A", "SELECT 'after the pause'");
  await expect(learner.row(2)).toContainText("after the pause");
});

test("a whole lesson can be done by keyboard alone", async ({ page, learner }) => {
  await learner.open("/s/lock");
  const press = async (key: string, rows: number) => {
    await page.keyboard.press(key);
    await learner.settle(rows);
  };
  await expect(async () => {
    await page.keyboard.press("Tab");
    expect(await learner.primary.evaluate((button) => button === document.activeElement)).toBe(true);
  }).toPass({ intervals: [0], timeout: 15_000 });
  await press("Enter", 1);
  await press("ArrowRight", 2);
  await press("2", 2);
  await press("ArrowRight", 3);
  await expect(page.locator(".answer")).toContainText("You were right");
  await press("ArrowRight", 4);
  await expect(page.getByRole("status")).toHaveText("Step 4. B is waiting for advisory lock 42, held by A.");
  await press("ArrowLeft", 3);
  await press("ArrowRight", 4);
  await expect(learner.primary).toBeFocused();

  await press("l", 4);
  await expect(learner.locks).toBeFocused();
  await press("a", 4);
  await page.keyboard.type("SELECT 'all ? 1'");
  await press("Enter", 5);
  await expect(learner.row(5).locator(".value")).toHaveText("all ? 1");
  await press("Escape", 5);
  await expect(learner.primary).toBeFocused();

  await press("Enter", 6);
  await press("Enter", 7);
  await expect(learner.story).toContainText("A session lock outlives its transaction.");
});

test("single-key shortcuts can be turned off, for good", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await page.keyboard.press("?");
  await page.getByLabel("Use single-key shortcuts").uncheck();
  await learner.open("/s/lock");
  await page.keyboard.press("a");
  await learner.button("Keys").press("Enter");
  await page.getByLabel("Use single-key shortcuts").check();
  await page.keyboard.press("Escape");
  await expect(learner.button("Keys")).toBeFocused();
  await expect(page.locator(".stage")).not.toHaveAttribute("data-sheet");
  await page.keyboard.press("b");
  await expect(learner.input("B")).toBeFocused();
});

test("on a phone the cards are one stream, and typing and locks are sheets", async ({ page, learner }) => {
  await page.setViewportSize(phone);
  await learner.open("/s/lock", 4);
  await expect(page.locator(".stage")).toHaveClass(/stream/);
  await expect(learner.primary).toBeInViewport({ ratio: 1 });
  for (const target of await page.locator(".dock :is(button, label):visible").all()) {
    expect((await target.boundingBox())?.height).toBeGreaterThanOrEqual(44);
  }
  await expect(learner.locks).toBeHidden();
  await learner.button("Locks").click();
  await expect(learner.locks).toContainText("B is first in line");
  await learner.button("Done").click();

  await learner.button("Type SQL").click();
  await expect(learner.input("A")).toBeFocused();
  await expect(learner.input("A")).toHaveCSS("font-size", "16px");
  // The keyboard takes half of the screen.
  await page.setViewportSize({ ...phone, height: 420 });
  await learner.enter("A", "SELECT pg_advisory_unlock(42)");
  await expect(learner.head("B")).toContainText("Holds lock 42");
  for (const shown of [learner.head("B"), learner.input("B")]) await expect(shown).toBeInViewport({ ratio: 1 });
  await learner.button("Done").click();
  await learner.button("More").click();
  await learner.button("Start over").click();
  await learner.settle(0);
});
