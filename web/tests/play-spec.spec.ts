import type { Page } from "@playwright/test";
import { violationsOn } from "./axe";
import { expect, phone } from "./harness";
import { drop, paste } from "./imports";
import { test, verify } from "./player";

const seats = `# Two buyers, one seat.
setup { CREATE TABLE seat AS SELECT 1 AS free; }

session ann
setup { BEGIN; }
step ann_buys { UPDATE seat SET free = 0 WHERE free = 1 RETURNING free; }
step ann_pays { COMMIT; }

session "bob <b>"
step bob_buys { UPDATE seat SET free = 0 WHERE free = 1 RETURNING free; }
step bob_looks { SELECT free FROM seat; }
`;

const dialogOf = (page: Page) => page.getByRole("dialog", { name: "Open an isolation spec" });

test("a pasted spec opens as the chosen permutation, which runs and verifies", async ({ page, player }) => {
  const dialog = dialogOf(page);
  await player.open();
  await paste(player, seats);
  await expect(dialog.getByRole("status")).toHaveText("It has 6 permutations.");
  await dialog.getByRole("combobox").selectOption("3. ann_buys bob_buys bob_looks ann_pays");
  await player.button("Open as a scenario").click();
  await expect(dialog.getByRole("status")).toContainText("Line 11 this permutation cannot finish: step bob_looks");

  await dialog.getByRole("combobox").selectOption("2. ann_buys bob_buys ann_pays bob_looks");
  await player.button("Open as a scenario").click();
  await expect(dialog).toBeHidden();
  verify(await player.share("Copy as Markdown"));
  await player.button("Run all").click();
  await player.settle(5);
  await expect(player.row(3)).toContainText("bob_buys");
  await expect(player.row(3)).toContainText("Waiting for ann's transaction");
  await expect(player.reading).toHaveText("2 sessions · 5 steps");

  await player.button("Another permutation").click();
  await expect(dialog.getByRole("combobox")).toHaveValue("2");
});

test("a dropped file may be UTF-16, and says that it replaces the editor's text", async ({ page, player }) => {
  // However slow the machine, the editor takes the typing and the replacing to be at one moment.
  await page.clock.setFixedTime(new Date());
  await player.open();
  await player.editor.pressSequentially("My own notes.");
  await drop(page, { "seats.spec": Buffer.from(`\ufeff${seats.replaceAll("\n", "\r\n")}`, "utf16le") });
  await expect(dialogOf(page).getByRole("status")).toHaveText("It has 6 permutations.");
  await player.button("Replace my Markdown").click();
  await expect(player.editor).toContainText("# seats");
  await player.editor.press("ControlOrMeta+z");
  await expect(player.editor).toHaveText("My own notes.");
});

test("a malformed spec gets its line, and is kept across a reload", async ({ page, player }) => {
  const dialog = dialogOf(page);
  const broken = seats.replace("step ann_pays", "stop ann_pays");
  await player.open();
  await paste(player, broken);
  await expect(dialog.getByRole("status")).toContainText("Line 7 syntax error: expected a step");
  await player.open();
  await player.button("Open a spec").click();
  await expect(dialog.getByRole("textbox")).toHaveValue(broken);
  await player.button("Line 7").click();
  await page.keyboard.insertText("step ann_pays { COMMIT; }");
  await expect(dialog.getByRole("status")).toHaveText("It has 6 permutations.");
});

for (const colorScheme of ["light", "dark"] as const) {
  for (const viewport of [{ width: 1440, height: 900 }, phone, { width: 320, height: 640 }]) {
    test.describe(`${colorScheme} at ${viewport.width} px`, () => {
      test.use({ colorScheme, viewport });
      test("the spec dialog has no axe violations and no sideways scroll", async ({ page, player }) => {
        await player.open();
        await drop(page, { "seats.spec": Buffer.from(`${seats}permutation ann_buys${" bob_buys".repeat(20)}\n`) });
        await expect(dialogOf(page).getByRole("combobox")).toBeVisible();
        await player.button("Open as a scenario").click();
        await expect(dialogOf(page).getByRole("status")).toContainText("cannot finish");
        expect(await violationsOn(page)).toEqual([]);
        expect(await dialogOf(page).evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
      });
    });
  }
}
