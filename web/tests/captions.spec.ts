import { expect, test } from "./harness";

test("a notice keeps its lines", async ({ learner }) => {
  await learner.open("/s/lock");
  await learner.run("A", "DO $$ BEGIN RAISE NOTICE E'one\\ntwo'; END $$;");
  expect(await learner.row(1).locator(".report span").innerText()).toBe("one\ntwo");
});

test("a count of locks says when it is only a floor", async ({ learner }) => {
  await learner.open("/s/lock");
  await learner.run("A", "SELECT count(pg_advisory_lock(n)) FROM generate_series(1, 10) n;");
  await expect(learner.head("A")).toContainText("Holds 10 locks");
  await learner.run("A", "SELECT count(pg_advisory_lock(n)) FROM generate_series(1, 900) n;");
  await expect(learner.head("A")).toContainText("Holds 500 or more locks");
  await expect(learner.locks.getByRole("listitem")).toHaveCount(8);
  await learner.run("A", "SELECT pg_advisory_unlock_all();");
  await expect(learner.row(3)).toContainText("Released 500 or more locks");
});

test("in a narrow lane, SQL wraps between its names", async ({ learner }) => {
  await learner.open("/s/rows");
  await learner.run("payer", "SELECT pg_try_advisory_xact_lock_shared(hashtext(current_database()));");
  const broken = await learner
    .row(1)
    .locator(".sql")
    .evaluate((sql) =>
      [...sql.childNodes].flatMap((node) => {
        const range = document.createRange();
        range.selectNodeContents(node);
        const lines = new Set([...range.getClientRects()].map((box) => box.top));
        return lines.size > 1 && node.textContent?.trim() ? node.textContent : [];
      }),
    );
  expect(broken).toEqual([]);
});

test("a what-if about two sessions lapses when a third speaks", async ({ learner, course }) => {
  const whatIf = learner.button("What if C had gone first?");
  await learner.open(`${course}/s/on-call/who-blocks-whom`, 6);
  await expect(whatIf).toBeVisible();
  await learner.step();
  await expect(whatIf).toHaveCount(0);
});

test("a \\wait that comes after the timeout says so", async ({ learner, course }) => {
  await learner.open(`${course}/s/advisory/lock-timeout`, 3);
  await learner.primary.click();
  await learner.settle(5);
  await expect(learner.row(5)).toContainText("55P03");
  await learner.step();
  await expect(learner.row(6)).toContainText("The wait was already over");
});

for (const name of ["all-or-nothing", "release-on-error"]) {
  test(`the error that ${name} is about is no fault in the worker`, async ({ page, learner, course }) => {
    await page.goto(`${course}/s/challenges/${name}`);
    await learner.button("Check").click();
    await expect(page.locator(".verdict")).toContainText("Not yet");
    await expect(page.locator(".timeline")).toContainText("23514");
    await expect(page.locator("#worker-faults")).toBeEmpty();
    await expect(page.locator(".comparison")).toHaveCount(0);
  });
}
