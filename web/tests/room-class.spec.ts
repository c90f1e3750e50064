import { test } from "./classroom";
import { expect } from "./harness";
import { doubleClick } from "./learner";
import { checked } from "./searches";

const lock = "One worker at a time";
const desktop = { width: 1440, height: 900 };
const solution = "UPDATE counter SET n = n + :amount;";

test("the projector shows the worker that was last checked, with its verdict", async ({ classroom }) => {
  test.slow();
  const trainer = await classroom.open();
  const projector = await classroom.projector(trainer);
  const ada = await classroom.join("Ada", desktop);
  const shown = projector.page.locator(".checked-worker");
  await trainer.lead("Practise", "Count both");
  await (await trainer.boardRow("Ada")).getByRole("button", { name: /^Put on projector/ }).click();
  await expect(projector.page.locator(".caption")).toHaveText("Ada’s run");
  await expect(shown).toContainText("The starter");

  await checked(ada, "SELECT 'open");
  await expect(shown).toHaveText("Could not be readSELECT 'open");
  await expect(await trainer.boardRow("Ada")).toContainText("Could not be read · 1 check");
  await checked(ada, "UPDATE counter SET n = :amount;");
  await expect(shown).toHaveText("Not passedUPDATE counter SET n = :amount;");
  await expect(projector.rows.last()).toContainText("UPDATE counter SET n = :amount");
  await checked(ada, solution);
  await expect(shown).toHaveText(`Passed${solution}`);
  await expect(projector.rows).toHaveCount(0);
  await ada.page.evaluate(() => localStorage.clear());
  await ada.page.reload();
  await expect(ada.dock).toContainText("You passed this earlier");

  await trainer.button("Bring everyone here").click();
  await checked(trainer);
  await expect(ada.rows.last()).toContainText("UPDATE counter");
  await checked(trainer, solution);
  for (const { page, rows } of [projector, ada]) {
    await expect(page.locator(".checked-worker")).toHaveText(`Passed${solution}`);
    await expect(rows).toHaveCount(0);
  }
});

test("a partner is told when the other starts over, goes and is removed", async ({ classroom }) => {
  const trainer = await classroom.open();
  const [ada, ben] = [await classroom.join("Ada"), await classroom.join("Ben", desktop)];
  await trainer.lead("Pair", lock);
  await expect(ada.whereabouts).toHaveText("Paired with Ben");
  await ada.step();
  await ben.button("Start over together").click();
  const news = ada.page.getByText("Ben has started your run over.");
  await expect(news).toBeVisible();
  await ada.settle(0);
  await ada.step();
  await expect(news).toHaveCount(0);
  await expect(ben.page.getByText(/started your run over/)).toHaveCount(0);

  await ben.page.close();
  await expect(ada.page.getByText("Ben has gone, so nobody acts in B.")).toBeVisible();
  await (await trainer.boardRow("Ben")).getByRole("button", { name: /^Remove/ }).click();
  await trainer.button("Remove").click();
  await expect(ada.page.getByText("Ben has left the room. You act in A and B.")).toBeVisible();
});

test("a hand can be lowered, a playground speaks of no lesson, and /rooms leads back", async ({ classroom }) => {
  const trainer = await classroom.open();
  const ada = await classroom.join("Ada", desktop);
  await doubleClick(ada.button("Raise hand"), () => expect(ada.button("Lower hand")).toBeVisible());
  await (await trainer.boardRow("Ada")).getByRole("button", { name: /^Lower hand/ }).click();
  await ada.button("Raise hand").click();
  await ada.button("Lower hand").click();
  await expect(ada.button("Raise hand")).toBeVisible();
  await expect(await trainer.boardRow("Ada")).not.toContainText("Hand raised");

  await trainer.button("Practise").click();
  await expect(ada.whereabouts).toHaveText("Practising alone");
  for (const person of [ada, trainer]) {
    await person.enter("A", "SELECT 41 + 1");
    await expect(person.row(1)).toContainText("42");
    expect(await person.page.locator(".lesson").innerHTML()).not.toMatch(/[^"]lesson|script|finished|yours</i);
  }

  const code = classroom.url.slice(-6);
  for (const [person, name] of [
    [ada, `${code} as Ada`],
    [trainer, `${code} as the trainer`],
  ] as const) {
    await person.page.goto(`${classroom.server.url}/rooms`);
    await person.page.getByRole("link", { name }).click();
    await expect(person.whereabouts).toBeVisible();
  }
  await trainer.button("Delete the room").click();
  await trainer.button("Delete").click();
  await ada.page.getByRole("link", { name: "Join or open another room" }).click();
  await expect.poll(() => ada.page.evaluate(() => JSON.stringify(localStorage))).not.toContain(code);
});

test.describe("with an agenda", () => {
  test.use({ serveArgs: "" });

  test("the trainer skips no item, and finds the way back to one as they left it", async ({ classroom }) => {
    const trainer = await classroom.open(/30 min$/);
    const projector = await classroom.projector(trainer);
    const onward = trainer.page.locator(".desk .primary");
    const items = trainer.page.locator(".agenda > li");
    const isAt = (index: number) => expect(items.nth(index)).toHaveAttribute("aria-current", "step");
    await onward.click();
    await isAt(0);
    await doubleClick(onward, () => isAt(1));
    await trainer.step(2);
    await isAt(1);
    await trainer.run("A", "SELECT 'an aside'");

    await trainer.lead("Follow", "Playground");
    await trainer.button("Agenda").click();
    await expect(onward).toContainText("Back to:");
    await onward.click();
    await expect(trainer.title).toHaveText("One deploy at a time");
    await trainer.settle(3);
    await trainer.button("Return to the lesson").click();
    await trainer.settle(2);

    await items.filter({ hasText: "Challenge" }).getByRole("button").first().click();
    await expect(projector.page.getByText("The starter")).toBeVisible();
    await items.last().getByRole("button").first().click();
    await expect(projector.page.locator("h1")).toHaveText("Join the room");
    await expect(projector.page.locator(".sql")).toHaveCount(0);
  });
});
