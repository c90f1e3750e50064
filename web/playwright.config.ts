import { defineConfig } from "@playwright/test";
import { lightestChromium } from "./tests/chromium";

export default defineConfig({
  testDir: "tests",
  globalSetup: "./tests/build.ts",
  workers: 2,
  retries: 0,
  forbidOnly: true,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 15_000,
    launchOptions: { executablePath: lightestChromium },
  },
});
