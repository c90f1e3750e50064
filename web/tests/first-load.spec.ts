import { wholeChromium } from "./chromium";
import { expect, test } from "./harness";

// The headless shell has no tab, so it asks for no icon.
test.use({ launchOptions: { executablePath: wholeChromium } });

test("a lesson's first load is within 60 KB gzip and 5 requests, fonts aside", async ({ page, learner, course }) => {
  const sizes: Promise<{ isFont: boolean; bytes: number }>[] = [];
  page.on("request", (request) => {
    const isFont = request.resourceType() === "font";
    sizes.push(request.sizes().then((size) => ({ isFont, bytes: size.responseHeadersSize + size.responseBodySize })));
  });
  // The browser asks for the icon last.
  const icon = page.waitForRequest(/icon\.svg/);
  await learner.open(`${course}/s/advisory/tour`);
  await expect(page.locator("#verdict")).toContainText("Verified");
  await page.evaluate(() => document.fonts.ready);
  await icon;
  const loaded = await Promise.all(sizes);
  const total = (isFont: boolean) => loaded.reduce((sum, file) => sum + (file.isFont === isFont ? file.bytes : 0), 0);
  const requests = loaded.filter((file) => !file.isFont).length;
  console.log(`first load: ${total(false)} bytes in ${requests} requests, and ${total(true)} bytes of fonts`);
  expect(requests).toBeLessThanOrEqual(5);
  expect(total(false)).toBeLessThanOrEqual(60_000);
  expect(total(true)).toBeLessThanOrEqual(100_000);
});
