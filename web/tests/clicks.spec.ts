import { expect } from "./harness";
import { doubleClick } from "./learner";
import { block, linkOf, test } from "./player";
import { checked, editor } from "./searches";

test("a double click on the last step stays on the page, which says that the lesson is finished", async ({
  page,
  learner,
}) => {
  await learner.open("/s/lock", 5);
  await doubleClick(learner.primary, () => learner.settle(6));
  await learner.run("A", "SELECT 'still here'");
  await expect(page.locator(".dock")).toContainText("Lesson finished");
  await learner.primary.click();
  await expect(page).not.toHaveURL("/s/lock");
});

test("an Enter that is held down does not leave a finished lesson", async ({ page, learner }) => {
  await learner.open("/s/lock", 5);
  await learner.primary.focus();
  await page.keyboard.down("Enter");
  await learner.settle(6);
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await learner.run("A", "SELECT 'still here'");
});

test("a double click on Check does not stop it, and a pass is remembered", async ({ page, learner }) => {
  await page.goto("/s/orders/counter");
  await editor(page).fill("SELECT pg_sleep(0.3); UPDATE counter SET n = n + :amount;");
  await doubleClick(learner.button("Check"), () => expect(learner.button("Stop")).toBeVisible());
  await expect(page.locator(".verdict")).toContainText("Passed");
  await page.reload();
  await expect(page.locator(".dock")).toContainText("You passed this earlier");
  await expect(await checked(learner, "SELECT 1;")).toContainText("Not yet");
  await expect(page.locator(".dock")).not.toContainText("You passed");
});

test("a link to a heading in a shared story scrolls to it", async ({ page, player }) => {
  const filler = "Some words.\n\n".repeat(40);
  const link = linkOf(
    `# Far\n\nSee [below](#the-café-rule).\n\n${filler}## The café rule!\n\n${block("A> SELECT 1;")}`,
  );
  await player.open(link);
  await player.button("Story").click();
  const heading = page.getByRole("heading", { name: "The café rule!" });
  await expect(heading).not.toBeInViewport();
  await page.getByRole("link", { name: "below" }).click();
  await expect(heading).toBeInViewport();
  await expect(page).toHaveURL(link);
  await expect(page.getByRole("link", { name: "below" })).toHaveAttribute("href", page.url());
});

test("the home page's story stops when the visitor's own SQL may have made it false", async ({
  page,
  learner,
  course,
}) => {
  await page.goto(course);
  const caption = page.locator(".demo-bar");
  await learner.enter("B", "SELECT pg_advisory_lock(42)");
  await expect(learner.head("B")).toContainText("Holds lock 42");
  await expect(caption).toContainText("the story stops here");
  await learner.button("Run it").click();
  await expect(learner.head("A")).toContainText("Waiting for B");
  await expect(caption).toContainText("the story stops here");
  await learner.button("go back to the story").click();
  await expect(caption).toContainText("Two workers wake up");
  await expect(learner.button("Run it")).toBeFocused();
});
