import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { expect, phone } from "./harness";
import { render, top } from "./pictures";
import { linkOf, Player } from "./player";
import { checked, searched } from "./searches";
import { expectAccessible, lockstep, test } from "./sites";

const dialogOf = (page: Page) => page.getByRole("dialog", { name: "Share as a picture" });

async function openPicture(page: Page): Promise<Locator> {
  await new Player(page).choose("Share as a picture");
  return dialogOf(page);
}

async function downloaded(page: Page, button: string): Promise<{ name: string; data: Buffer }> {
  const [file] = await Promise.all([page.waitForEvent("download"), dialogOf(page).getByText(button).click()]);
  return { name: file.suggestedFilename(), data: readFileSync(await file.path()) };
}

const svgOf = async (page: Page) => String((await downloaded(page, "Download SVG")).data);

/** A page's run is nobody's file, so its last line says only where it ran. */
const unsigned = (picture: string) => picture.replace(/(Verified by|Run in|A counterexample, found by) Lockstep/g, "");

test("a lesson's menu gives the picture that render draws, in three forms", async ({
  page,
  context,
  learner,
  course,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await learner.open(`${course}/s/welcome/two-workers`);
  const dialog = await openPicture(page);
  await expect(dialog.getByRole("status")).toContainText("Run a step first.");
  await learner.button("Close").click();
  await learner.step(3);

  await openPicture(page);
  const { name, data } = await downloaded(page, "Download SVG");
  expect(name).toBe("two-workers-one-lock.svg");
  expect(String(data)).not.toContain("Verified");
  expect(unsigned(String(data))).toBe(unsigned(await render("scenarios/welcome/two-workers.md", "svg")));
  await expectAccessible(page);
  await page.screenshot({ path: test.info().outputPath("dialog.png") });

  await learner.button("Copy Mermaid").click();
  await expect(dialog.getByRole("status")).toContainText("Copied a Mermaid block");
  const diagram = await render("scenarios/welcome/two-workers.md", "mermaid");
  expect(unsigned(await page.evaluate(() => navigator.clipboard.readText()))).toBe(
    unsigned(`\`\`\`mermaid\n${diagram}\`\`\`\n`),
  );

  await learner.button("Copy as PNG").click();
  await expect(dialog.getByRole("status")).toHaveText("Copied the PNG.");
  const width = await page.evaluate(async () => {
    const [item] = await navigator.clipboard.read();
    return item && (await createImageBitmap(await item.getType("image/png"))).width;
  });
  expect(width).toBe(2 * Number(/ width="(\d+)"/.exec(String(data))?.[1]));

  await page.keyboard.press("Escape");
  await expect(page.locator("dialog")).toHaveCount(0);
  await expect(learner.button("Share")).toBeFocused();
});

test("a phone with no clipboard downloads the PNG of a run that still waits", async ({ page, fixtures }) => {
  await page.addInitScript(() => Reflect.deleteProperty(Navigator.prototype, "clipboard"));
  const player = new Player(page);
  await player.open(`${fixtures}/play`);
  await player.run("A", "SELECT pg_advisory_lock(1), '<b>&' AS signs");
  await player.run("B", "SELECT pg_advisory_lock(1)");
  await page.setViewportSize(phone);
  const dialog = await openPicture(page);
  expect(await svgOf(page)).toMatch(/&lt;b&gt;&amp;.*Waiting for lock 1/s);
  const { name, data } = await downloaded(page, "Copy as PNG");
  expect([name, data.toString("latin1", 1, 4)]).toEqual(["run.png", "PNG"]);
  await expect(dialog.getByRole("status")).toContainText("the PNG was downloaded");
  await expect(dialog.getByRole("img")).toBeInViewport({ ratio: 1 });
  await page.screenshot({ path: test.info().outputPath("phone.png") });
});

test("a counterexample in the playground has the picture that render draws", async ({ page, fixtures }) => {
  const player = new Player(page);
  await player.open(fixtures + linkOf(readFileSync(join(top, "examples/double-booking.md"))));
  const orders = await searched(player);
  await orders
    .getByRole("listitem")
    .filter({ hasText: "booked twice" })
    .getByRole("button", { name: "Replay" })
    .click();
  await player.settle(3);
  await openPicture(page);
  expect(unsigned(await svgOf(page))).toBe(unsigned(await render("examples/double-booking.md", "svg", 1)));
});

test("a challenge offers the picture of the order that beats a worker", async ({ page, learner, course }) => {
  await page.goto(`${course}/s/challenges/report-once`);
  await checked(learner);
  await expect(page.locator(".order-banner .reason")).toContainText("Steps");
  await learner.button("Picture").click();
  expect(unsigned(await svgOf(page))).toBe(unsigned(await render("scenarios/challenges/report-once.md", "svg")));
});

test("an exported page offers the picture that render draws", async ({ page, learner, host }) => {
  const files = ["locks/deadlock.md", "welcome/two-workers.md"].map((file) => join(top, "scenarios", file));
  await lockstep("export", ...files, "--out", join(host.folder, "pictured"));
  await learner.open(`${host.origin}/pictured/s/locks/deadlock.html`);
  await openPicture(page);
  expect(await svgOf(page)).toBe(await render("scenarios/locks/deadlock.md", "svg"));
});
