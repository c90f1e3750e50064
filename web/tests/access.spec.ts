import type { Page } from "@playwright/test";
import { violationsOn } from "./axe";
import { expect, phone, test } from "./harness";
import type { Learner } from "./learner";

type Check = (page: Page, state: string) => Promise<void>;

/** Each brings up some kinds of page, and checks every state on the way. */
const walks: Record<string, (learner: Learner, check: (state: string) => Promise<void>) => Promise<void>> = {
  async "the plain pages"({ page }, check) {
    for (const address of ["/", "/no-such-page", "/s/broken", "/transcript/lock", "/transcript/hostile"]) {
      await page.goto(address);
      await check(address);
    }
    await page.getByRole("button", { name: "Run it yourself" }).click();
    await check("how to run it");
  },

  async "a lesson"(learner, check) {
    const { keyboard } = learner.page;
    await learner.open("/s/lock");
    await check("before the first step");
    await learner.step(4);
    await keyboard.press("1");
    await check("a wait and a question");
    await learner.step();
    await check("an answer");
    await keyboard.press("b");
    await learner.enter("B", "SELECT 'queued'");
    await learner.enter("A", "SELECT nowhere");
    await expect(learner.row(6)).toContainText("42703");
    await learner.enter("A", "SELECT 'refused");
    await expect(learner.page.getByRole("alert")).toBeVisible();
    await check("typing");
    await keyboard.press("Escape");
    await learner.button("Back").click();
    await keyboard.press("l");
    await check("locks in the past");
    await learner.button("See pg_locks").click();
    await check("pg_locks");
    await learner.button("Close").click();
    await keyboard.press("?");
    await expect(learner.page.getByRole("dialog", { name: "Keys" })).toBeVisible();
    await check("keys");
  },

  async "other casts"(learner, check) {
    for (const [id, steps] of Object.entries({ deadlock: 6, rows: 5, queue: 6, crowd: 8, hostile: 2 })) {
      await learner.open(`/s/${id}`, steps);
      await check(id);
      await learner.page.keyboard.press("l");
      await expect(learner.locks).toBeVisible();
      await check(`the locks of ${id}`);
    }
  },
};

function walkAll(title: string, check: Check) {
  for (const [name, walk] of Object.entries(walks)) {
    test(`${title}: ${name}`, ({ learner }) => walk(learner, (state) => check(learner.page, state)));
  }
}

const passesAxe: Check = async (page, state) => {
  expect.soft(await violationsOn(page), state).toEqual([]);
};

for (const colorScheme of ["light", "dark"] as const) {
  for (const viewport of [{ width: 1440, height: 900 }, phone]) {
    test.describe(`${colorScheme} at ${viewport.width} px`, () => {
      test.use({ colorScheme, viewport });
      walkAll("no axe violations", passesAxe);
    });
  }
}

// The shorter one is a 1280 by 1024 window at 400% zoom.
for (const height of [640, 256]) {
  test.describe(`at 320 by ${height} px`, () => {
    test.use({ viewport: { width: 320, height } });
    walkAll("no sideways scroll", async (page, state) => {
      const overflows = await page
        .locator("html, .heads, .viewport > .scroller, .dock, .locks, .story > .scroller")
        .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className));
      expect.soft(overflows, state).toEqual([]);
    });
  });
}
