import { open, players } from "./embeds";
import { expect } from "./harness";
import { button, expectAccessible, rowsOf, socketsOf, step, test } from "./sites";

test("an iframe runs live and sizes itself", async ({ page, host, friend }) => {
  const sockets = socketsOf(page);
  await open(page, host, `<iframe src="${friend}/embed/lock" title="Example" width="700"></iframe>`);
  // The frame has loaded and spoken before the listener comes.
  await page.addScriptTag({ url: `${friend}/embed.js` });
  const frame = page.frameLocator("iframe");
  const overflow = () =>
    frame.locator("html").evaluate((html) => Math.ceil(html.getBoundingClientRect().height) - innerHeight);
  await expect(frame.getByText("Verified against PostgreSQL")).toBeVisible();
  await expect.poll(overflow).toBe(0);
  const before = await page.locator("iframe").boundingBox();
  expect(sockets).toEqual([]);
  await step(frame.locator("lockstep-player"), 4);
  await expect(frame.getByText("has only a place in line")).toBeVisible();
  await expect.poll(overflow).toBe(0);
  expect((await page.locator("iframe").boundingBox())?.height).toBeGreaterThan(before?.height ?? 0);

  await page.goto(`${friend}/embed/lock`);
  await button(players(page), "All steps").click();
  await expect(button(players(page), "Start over")).toHaveAttribute("aria-disabled", "false");
  await expect(rowsOf(players(page))).toContainText(["BEGIN", "lock(", "try", "lock(", "COMMIT", "unlock"]);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.setViewportSize({ width: 320, height: 800 });
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator(".player")).toHaveCSS("color-scheme", colorScheme);
    await expectAccessible(page);
  }
  await page.goto(`${friend}/embed/lock?theme=light`);
  await expect(page.locator("footer")).toHaveCSS("background-color", "rgb(247, 244, 238)");
});

test("a site that is not listed cannot frame a page", async ({ context, host, fixtures }) => {
  const page = await context.newPage();
  const refusal = page.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
  await open(page, host, `<iframe src="${fixtures}/embed/lock"></iframe>`);
  await refusal;
  await expect(page.frameLocator("iframe").locator("lockstep-player")).toHaveCount(0);
});

test("an iframe shows the setup", async ({ page, host, friend }) => {
  await open(page, host, `<iframe src="${friend}/embed/rows" title="Example" width="700" height="600"></iframe>`);
  const player = page.frameLocator("iframe").locator("lockstep-player");
  await player.getByText("Setup", { exact: true }).click();
  await expect(player.locator(".setup .sql")).toContainText("CREATE TABLE");
  await expect(player.locator(".setup .sql")).toBeVisible();
});

for (const width of [640, 1300]) {
  test(`a challenge is solved in an iframe of ${width} px`, async ({ page, host, friend }) => {
    const tags = `<iframe src="${friend}/embed/orders/counter?theme=dark" title="Challenge" width="${width}"></iframe>
      <script src="${friend}/embed.js" defer></script>`;
    await open(page, host, tags);
    const frame = page.frameLocator("iframe").locator("html");
    const overflow = () => frame.evaluate((html) => Math.ceil(html.getBoundingClientRect().height) - innerHeight);
    await expect(frame.locator("body")).toHaveCSS("background-color", "rgb(19, 21, 24)");
    await button(frame, "Check").click();
    await expect(frame.locator(".verdict")).toContainText("Not yet");
    await expect(frame.locator(".timeline .sql", { hasText: "UPDATE counter" })).toHaveCount(2);
    await expect(frame.locator(".card.lane-0").first()).toHaveCSS("background-color", "rgb(30, 43, 57)");
    await expect.poll(overflow).toBe(0);

    await frame.getByRole("textbox", { name: "Your worker" }).fill("UPDATE counter SET n = n + :amount;");
    await button(frame, "Check").click();
    await expect(frame.locator(".verdict")).toContainText("Passed");
    await expect(frame.getByRole("button", { name: /^Next: / })).toHaveCount(0);
    await expect.poll(overflow).toBe(0);
  });
}

test("a framed challenge follows the system's theme unless its address has one", async ({ page, friend }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  for (const [query, background] of Object.entries({ "": "rgb(19, 21, 24)", "?theme=light": "rgb(247, 244, 238)" })) {
    await page.goto(`${friend}/embed/orders/counter${query}`);
    await expect(button(page.locator("body"), "Check")).toBeVisible();
    await expect(page.locator("body")).toHaveCSS("background-color", background);
    await expectAccessible(page);
  }
});
