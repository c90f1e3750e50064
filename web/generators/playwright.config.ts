import { defineConfig } from "@playwright/test";
import inChromium from "../playwright.config";
import { generators } from "./generators";
import type { Options } from "./harness";

// A project has a worker to itself, which builds its site once.
export default defineConfig<object, Options>({
  ...inChromium,
  testDir: ".",
  globalSetup: "../tests/build.ts",
  outputDir: "../test-results/generators",
  projects: generators.map((generator) => ({
    name: generator.folder,
    use: { generator },
    // A tag keeps a test to one generator.
    grepInvert: new RegExp(`@(?!${generator.folder})`),
  })),
});
