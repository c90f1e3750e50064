import { defineConfig } from "@playwright/test";
import type { Options } from "./harness";

// Playwright only runs these tests. It cannot drive a stock Firefox or WebKitGTK, so WebDriver does.
export default defineConfig<object, Options>({
  globalSetup: "../tests/build.ts",
  workers: 1,
  retries: 0,
  forbidOnly: true,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  outputDir: "../test-results/browsers",
  // Lessons use neither cookies nor the clipboard, so to save time each browser runs them over one scheme.
  projects: [
    { name: "firefox-https", use: { engine: "firefox", scheme: "https" }, testIgnore: "lesson.spec.ts" },
    { name: "firefox-http", use: { engine: "firefox", scheme: "http" } },
    { name: "webkit-https", use: { engine: "webkit", scheme: "https" } },
    { name: "webkit-http", use: { engine: "webkit", scheme: "http" }, testIgnore: "lesson.spec.ts" },
  ],
});
