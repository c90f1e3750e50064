import { expect, test } from "./harness";

test("the verdict names the PostgreSQL that really runs, beside the source", async ({ page, learner }) => {
  await learner.open("/s/lock");
  await learner.run("A", "SELECT split_part(current_setting('server_version'), ' ', 1)");
  const version = await learner.row(1).locator(".value").innerText();
  await expect(page.locator("#verdict")).toHaveText(`Verified against PostgreSQL ${version}`);
  await learner.button("Run it yourself").click();
  await expect(page.getByText("lockstep verify lock.md")).toBeVisible();
  await page.keyboard.press("Escape");
  const source = await page.request.get((await page.getByRole("link", { name: "Source" }).getAttribute("href")) ?? "");
  expect(await source.text()).toContain("A> SELECT pg_advisory_lock(42);");
});

test("each part of a file has its own run and verdict", async ({ page, learner }) => {
  await learner.open("/s/parts", 1);
  await expect(page.locator("#verdict")).toContainText("Verified");
  await learner.button("Next: Part 2 of 2").click();
  await expect(page.locator("#verdict")).toContainText("Warning: this scenario did not verify");
  await learner.step();
  await expect(learner.row(1)).toContainText("lesson: 1, your run: 0");
});

test("a file with a fault, and an address with nothing, say so", async ({ page }) => {
  await page.goto("/");
  await page.getByRole("link", { name: "Error on line 3" }).click();
  await expect(page.getByRole("main")).toContainText("broken.md:3:");
  await page.goto("/no-such-page");
  await expect(page.getByRole("heading")).toHaveText("No such page");
});

test("hostile HTML in prose, labels, SQL and results is shown as text", async ({ page, learner }) => {
  const injected = page.locator("img, main script, a[href^='javascript']");
  await learner.open("/s/hostile");
  await expect(learner.story).toContainText("<script>alert(5)</script>");
  await expect(learner.story).toContainText("Inline <img src=x onerror=alert(6)> and List<T>");
  await expect(page.locator("legend")).toHaveText("What of <img src=x onerror=alert(8)>?");
  await expect(learner.head("B")).toContainText("</script><script>alert(2)</script>");
  await expect(injected).toHaveCount(0);
  await learner.step(2);
  await learner.run("A", 'BEGIN; LOCK "<img src=x>"');
  await expect(learner.row(1).getByRole("cell").first()).toHaveText("<img src=x onerror=alert(4)>");
  await expect(learner.row(2).locator(".report")).toContainText("<img src=x onerror=alert(12)>");
  await expect(learner.locks).toContainText("<img src=x>");
  await expect(injected).toHaveCount(0);
  await page.goto("/transcript/hostile");
  await expect(page.getByRole("main")).toContainText("</script><img src=x onerror=alert(11)>");
  await expect(injected).toHaveCount(0);
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("a lesson reads as prose and transcript", async ({ page }) => {
    await page.goto("/s/lock");
    await expect(page.getByRole("main")).toHaveCSS("animation-name", "none");
    for (const text of ["A number stands for the job.", "A> BEGIN;", "-- B waits for A", "outlives its transaction"]) {
      await expect(page.getByText(text)).toBeVisible();
    }
    await expect(page.getByText("The key is taken.")).toBeHidden();
    await page.getByText("Answer").first().click();
    await expect(page.getByText("The key is taken.")).toBeVisible();
  });
});
