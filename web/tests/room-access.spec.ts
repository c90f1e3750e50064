import type { Page } from "@playwright/test";
import { violationsOn } from "./axe";
import { fullHD, type Person, test } from "./classroom";
import { expect, phone } from "./harness";

const desktop = { width: 1440, height: 900 };
const longName = "W".repeat(32);

async function expectNoSidewaysScroll(page: Page, state: string): Promise<void> {
  await page.setViewportSize({ width: 320, height: 640 });
  const boxes = page.locator("html, .heads, .dock, .room-bar, .desk, .desk-tabs, .desk > .scroller");
  const overflows = () =>
    boxes.evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className));
  // The stage picks its layout once it has been measured.
  await expect.soft.poll(overflows, { message: state }).toEqual([]);
}

async function check({ page }: Person, state: string): Promise<void> {
  const before = page.viewportSize() ?? desktop;
  for (const viewport of [desktop, phone]) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      expect.soft(await violationsOn(page), `${state}, ${colorScheme} at ${viewport.width} px`).toEqual([]);
    }
  }
  await expectNoSidewaysScroll(page, state);
  await page.setViewportSize(before);
}

test.beforeEach(() => test.slow());

test("the ways in", async ({ classroom }) => {
  await classroom.open();
  const guest = await classroom.visitor();
  const pages = {
    [`${classroom.server.url}/rooms?code=hello`]: "Open the room",
    [classroom.url]: "Take a seat",
    [`${classroom.url}/trainer`]: "This page is the trainer’s",
  };
  for (const [address, words] of Object.entries(pages)) {
    await guest.page.goto(address);
    await expect(guest.page.getByText(words)).toBeVisible();
    await check(guest, words);
  }
});

test("a learner's page", async ({ classroom }) => {
  const trainer = await classroom.open();
  const learner = await classroom.join(longName);
  await classroom.join("Ben");
  await trainer.lead("Follow", "One worker at a time");
  await trainer.step(4);
  await learner.vote("It gets the lock");
  await check(learner, "a poll");
  await trainer.step();
  await expect(learner.dock).toContainText("Not this time");
  await check(learner, "a tally");
  await trainer.button("Pair up").click();
  await learner.button("Raise hand").click();
  await expect(learner.primary).toHaveText("Run your step as A");
  await learner.step();
  await learner.primary.click();
  await expect(learner.primary).toHaveText("Ben’s turn");
  await check(learner, "a pair");
  await trainer.lead("Practise", "Count both");
  await expect(learner.button("Check")).toBeVisible();
  await check(learner, "a challenge");
});

test.describe("with agendas", () => {
  test.use({ serveArgs: "" });

  test("the trainer's page", async ({ classroom }) => {
    const trainer = await classroom.open(/30 min$/);
    const learner = await classroom.join(longName);
    await trainer
      .button(/follow · \d+ min$/)
      .first()
      .click();
    await expect(trainer.primary).toHaveText("Run first step");
    while (!(await trainer.page.locator(".poll").isVisible())) await trainer.step();
    await check(trainer, "the agenda and a poll");
    await learner.button("Raise hand").click();
    await expect(await trainer.boardRow(longName)).toContainText("Hand raised");
    await check(trainer, "the board");
    await trainer.button("Library").click();
    await trainer.page.getByLabel("Find a scenario").fill("deadlock");
    await check(trainer, "the library");
    await trainer.page.setViewportSize(phone);
    await trainer.button("Hide the desk").click();
    await check(trainer, "the stage");
  });
});

test("the projector, at 7:1", async ({ classroom }) => {
  const trainer = await classroom.open();
  const { page } = await classroom.projector(trainer);
  const checkProjector = async (state: string) => {
    for (const viewport of [fullHD, phone]) {
      await page.setViewportSize(viewport);
      for (const theme of ["dark", "light"]) {
        await page.keyboard.press("d");
        await expect(page.locator(".projector")).toHaveAttribute("data-theme", theme);
        // axe asks less of large text, so it is the narrow window that holds the colours to 7:1.
        const violations = await violationsOn(page, { rules: { "color-contrast-enhanced": { enabled: true } } });
        expect.soft(violations, `${state}, ${theme} at ${viewport.width} px`).toEqual([]);
      }
    }
    await expectNoSidewaysScroll(page, state);
  };
  await checkProjector("the invitation");
  await trainer.lead("Follow", "One worker at a time");
  await trainer.step(4);
  await expect(page.getByText("0 of 0 have voted")).toBeVisible();
  await checkProjector("a poll");
  await trainer.step();
  await trainer.run("A", "SELECT nowhere");
  await expect(page.locator(".timeline")).toContainText("42703");
  await checkProjector("an error and the locks");
});
