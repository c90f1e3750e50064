import { violationsOn } from "./axe";
import { expect, phone, test } from "./harness";
import type { Learner } from "./learner";
import { checked, searched } from "./searches";

type Check = (state: string) => Promise<void>;

async function walkOrders(learner: Learner, check: Check): Promise<void> {
  const { page } = learner;
  await learner.open("/s/orders/race", 10);
  await check("the offer");
  await searched(learner);
  await check("the picture");
  await learner.button("Watch the shortest").click();
  await expect(page.locator(".comparison").first()).toBeAttached();
  await check("a chosen order");
  await learner.open("/s/reasons/crash");
  await searched(learner);
  await learner.button("Watch the shortest").click();
  await expect(page.locator(".cause").first()).toBeAttached();
  await check("a counterexample and its reason");
}

async function walkChallenges(learner: Learner, check: Check): Promise<void> {
  const { page } = learner;
  await page.goto("/s/orders/hostile");
  await learner.button("Hint").click();
  await learner.button("Solution").click();
  await check("a challenge");
  await checked(learner);
  await expect(learner.rows).toHaveCount(4);
  await check("the order that beats it");
  await learner.button("Every order").click();
  await check("its picture");
  await page.goto("/s/orders/counter");
  await expect(await checked(learner, "UPDATE counter SET n = n + :amount;")).toContainText("Passed");
  await check("a pass");
  await page.goto("/transcript/orders/hostile");
  await check("its transcript");
}

const walks = Object.entries({ orders: walkOrders, challenges: walkChallenges });

for (const colorScheme of ["light", "dark"] as const) {
  for (const viewport of [{ width: 1440, height: 900 }, phone]) {
    test.describe(`${colorScheme} at ${viewport.width} px`, () => {
      test.use({ colorScheme, viewport });
      for (const [name, walk] of walks) {
        test(`${name} have no axe violations`, ({ learner, page }) =>
          walk(learner, async (state) => {
            expect.soft(await violationsOn(page), state).toEqual([]);
          }));
      }
    });
  }
}

test.describe("at 320 px", () => {
  test.use({ viewport: { width: 320, height: 640 } });
  for (const [name, walk] of walks) {
    test(`${name} do not scroll sideways`, ({ learner, page }) =>
      walk(learner, async (state) => {
        const overflows = await page
          .locator(
            "html, dialog, .dock, .banner, .order-banner, .viewport > .scroller, .sheet, .panes, textarea#worker",
          )
          .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className));
        expect.soft(overflows, state).toEqual([]);
      }));
  }
});
