import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Page } from "@playwright/test";
import type Axe from "axe-core";

declare const axe: typeof Axe;

const source = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

interface Options {
  within?: string;
  rules?: Axe.RuleObject;
}

/** What axe finds wrong, an element to a line. It is loaded once for each document, which costs more than most runs. */
export async function violationsOn(page: Page, { within, rules = {} }: Options = {}): Promise<string[]> {
  if (page.frames().length > 1) throw new Error("axe would pass over this page's frames; open each by its own address");
  const isLoaded = await page.evaluate(() => "axe" in window);
  if (!isLoaded) await page.evaluate(source);
  return page.evaluate(
    async ({ within, rules }) => {
      await document.fonts.ready;
      // The stage picks its layout in the frame after it has been measured.
      await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      const { violations } = await axe.run(within ?? document, { rules, resultTypes: ["violations"] });
      return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id} ${node.target}: ${node.failureSummary}`));
    },
    { within, rules },
  );
}
