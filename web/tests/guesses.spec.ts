import { expect, test } from "./harness";
import type { Learner } from "./learner";
import { finished, searched } from "./searches";

const choice = ({ page }: Learner, name: string) => page.getByRole("radio", { name, exact: true });
const answer = ({ page }: Learner) => page.locator(".dock .answer");

test("a guess is judged only in the run in which it was made", async ({ learner, course }) => {
  await learner.open(`${course}/s/advisory/tour`, 2);
  await choice(learner, "It waits").check();
  await learner.button("What if B had gone first?").click();
  await learner.settle(1);
  await learner.step();
  await expect(learner.head("A")).toContainText("Waiting for B");
  await expect(choice(learner, "It waits")).not.toBeChecked();
  await learner.step();
  await expect(answer(learner)).toContainText("What happenedIt gets the lock too");

  await learner.button("Return to the lesson").click();
  await learner.settle(2);
  await expect(choice(learner, "It waits")).toBeChecked();
  await learner.step();
  await expect(answer(learner)).toContainText("You were right");
});

test("the Right key steps from a choice, and a guess stands once its step has run", async ({ page, learner }) => {
  await learner.open("/s/lock", 2);
  await choice(learner, "True").click();
  await page.keyboard.press("ArrowRight");
  await learner.settle(3);
  await expect(answer(learner)).toContainText("Not this time");
  await expect(learner.primary).toBeFocused();

  await page.keyboard.press("ArrowLeft");
  await expect(choice(learner, "False")).toBeDisabled();
  await page.keyboard.press("2");
  await learner.button("Continue from here").click();
  await learner.settle(2);
  await expect(learner.primary).toBeFocused();
  await page.reload();
  await learner.step();
  await expect(answer(learner)).toContainText("Not this time");

  await learner.button("Start over").click();
  await learner.settle(0);
  await learner.step(2);
  await choice(learner, "False").check();
  await page.keyboard.press("Enter");
  await expect(answer(learner)).toContainText("You were right");
  await expect(learner.primary).toBeFocused();
});

test("watching an order finishes no lesson, whatever is typed after it", async ({ page, learner }) => {
  await learner.open("/s/polls");
  await (await searched(learner)).getByRole("slider").first().press("Enter");
  await expect(page.locator(".order-banner")).toBeVisible();
  await learner.settle(4);
  await learner.run("A", "SELECT 1");
  await expect(learner.button("Return to the lesson")).toBeVisible();
  expect(await finished(page)).toEqual([]);

  await learner.button("Return to the lesson").click();
  await learner.settle(0);
  await learner.step(4);
  await expect(page.locator(".dock")).toContainText("Lesson finished");
  expect(await finished(page)).toEqual(["polls"]);
});

/** The same numbers for the same seed. */
function randomFrom(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (state * 1103515245 + 12345) % 2 ** 31;
    return (state >> 8) % below;
  };
}

/** Works fixtures/polls.md at random, and keeps its own account of the guesses, going by what the lanes show. */
class Wanderer {
  /** By the steps before the question, and by all that ran before it. */
  readonly open = new Map<string, string>();
  readonly judged = new Map<string, string | undefined>();
  readonly seen = new Set<string>();

  constructor(
    readonly learner: Learner,
    readonly random: (below: number) => number,
  ) {}

  history(): Promise<string[]> {
    return this.learner.rows.locator(".sql").allInnerTexts();
  }

  async idle(): Promise<void> {
    await expect(this.learner.page.locator(".status")).toHaveAttribute("data-status", /idle|live|paused/);
    await expect(this.learner.primary).toHaveAttribute("aria-disabled", "false");
  }

  async press(name: string | RegExp): Promise<void> {
    const button = this.learner.button(name).first();
    if ((await button.isVisible()) && (await button.isEnabled())) await button.click();
  }

  async guess(): Promise<void> {
    const name = ["Yes", "No"][this.random(2)] ?? "";
    if (!(await choice(this.learner, name).isVisible())) return;
    const history = await this.history();
    const key = await this.keyOf(history);
    await this.learner.page.keyboard.press(name === "Yes" ? "1" : "2");
    if (!this.judged.has(`${history}>${key.step}`)) this.open.set(key.order, name);
  }

  async keyOf(before: string[], sql?: string) {
    const step = sql ?? (await this.learner.page.locator(".card.next .sql").innerText());
    return { step, order: `${before.filter((each) => !each.includes("'typed'"))}>${step}` };
  }

  /** Closes each question whose step is in the lanes, and holds the dock to the account. */
  async check(): Promise<void> {
    const history = await this.history();
    for (const [index, sql] of history.entries()) {
      const key = `${history.slice(0, index)}>${sql}`;
      if (!sql.includes("AS asked") || this.judged.has(key)) continue;
      const { order } = await this.keyOf(history.slice(0, index), sql);
      this.judged.set(key, this.open.get(order));
      this.open.delete(order);
    }
    const last = history.at(-1) ?? "";
    if (!last.includes("AS asked")) return expect(answer(this.learner)).toHaveCount(0);
    const outcome = (await this.learner.rows.last().locator(".value").innerText()) === "true" ? "Yes" : "No";
    const guess = this.judged.get(`${history.slice(0, -1)}>${last}`);
    const verdict = guess === undefined ? "What happened" : guess === outcome ? "You were right" : "Not this time";
    await expect(answer(this.learner)).toContainText(verdict + outcome);
    this.seen.add(verdict);
  }

  async watchAnOrder(): Promise<void> {
    const { page } = this.learner;
    if (!(await this.learner.button("Try every order").isVisible())) return;
    const tiles = (await searched(this.learner)).getByRole("slider");
    await tiles.nth(this.random(await tiles.count())).press("Enter");
    await expect(page.locator(".order-banner")).toBeVisible();
    await this.learner.settle(4);
    await this.learner.button("Return to the lesson").click();
    await expect(page.locator(".order-banner")).toHaveCount(0);
  }

  async move(): Promise<void> {
    const { learner } = this;
    const kind = this.random(16);
    await this.guess();
    if (kind < 7) await this.press(/^(Run (first|next) step|Run and find out|Forward)$/);
    else if (kind < 9) await this.press("Back");
    else if (kind === 9) await learner.run("A", "SELECT 'typed', pg_advisory_unlock_all()");
    else if (kind === 10) await this.press(/^(What if . had gone first\?|Run first in session .)$/);
    else if (kind === 11) await this.press("Continue from here");
    else if (kind === 12) await this.press("Return to the lesson");
    else if (kind === 13) await this.watchAnOrder();
    else if (kind === 14) await learner.page.reload();
    else {
      await this.press("Start over");
      await expect(learner.rows).toHaveCount(0);
      this.open.clear();
      this.judged.clear();
    }
    await this.idle();
  }
}

test("after random moves, each guess is judged by what ran", async ({ learner }) => {
  test.slow();
  await learner.open("/s/polls");
  const wanderer = new Wanderer(learner, randomFrom(7));
  for (let move = 0; move < 80; move++) {
    await test.step(`move ${move}`, async () => {
      await wanderer.move();
      await wanderer.check();
    });
  }
  expect([...wanderer.seen]).toEqual(expect.arrayContaining(["You were right", "Not this time"]));
});
