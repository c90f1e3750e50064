import { violationsOn } from "./axe";
import { expect, phone } from "./harness";
import { type Player, test } from "./player";

/** Brings up each state of the playground, and checks it. */
async function walk(player: Player, check: (state: string) => Promise<void>): Promise<void> {
  const { page } = player;
  await player.open("/play#v9.x");
  await check("empty, after a link that failed");
  await page.getByRole("button", { name: "Fight over a row" }).click();
  await expect(player.head("B")).toContainText("Waiting");
  await player.input("B").pressSequentially("SELECT 1, pg_try_");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveCount(4);
  await check("a wait, and completion");
  await player.choose("Copy as Markdown");
  await expect(page.getByRole("dialog").getByRole("textbox")).toBeVisible();
  await check("copying");
  await player.button("Close").click();
  for (let added = 0; added < 6; added++) await player.button("Add session").click();
  await check("eight sessions");
  await player.button("Name sessions").click();
  await check("naming");

  await player.open("/play?scenario=lock");
  await player.editor.press("ControlOrMeta+End");
  await player.editor.pressSequentially("```sql lockstep");
  await expect(player.reading).toContainText("Line");
  await player.button(/^(Share|More)$/).click();
  await check("a fault in the Markdown, and the menu");
  await player.open("/play?scenario=hostile");
  await player.button("Story").click();
  await check("a story and a question");
}

for (const colorScheme of ["light", "dark"] as const) {
  for (const viewport of [{ width: 1440, height: 900 }, phone]) {
    test.describe(`${colorScheme} at ${viewport.width} px`, () => {
      test.use({ colorScheme, viewport });
      test("no axe violations in the playground", ({ page, player }) =>
        walk(player, async (state) => {
          expect.soft(await violationsOn(page), state).toEqual([]);
        }));
    });
  }
}

for (const height of [640, 256]) {
  test.describe(`at 320 by ${height} px`, () => {
    test.use({ viewport: { width: 320, height } });
    test("no sideways scroll in the playground", ({ page, player }) =>
      walk(player, async (state) => {
        const overflows = await page
          .locator("html, dialog, .play-bar, .heads, .viewport > .scroller, .inputs, .dock, .cm-scroller")
          .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className));
        expect.soft(overflows, state).toEqual([]);
      }));
  });
}
