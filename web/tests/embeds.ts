// Pages written by hand, for embed.js to find its blocks in.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { type Host, write } from "./sites";

export const players = (page: Page) => page.locator("lockstep-player");
export const tag = '<script src="/docs/lockstep/embed.js"></script>';

/** Markdown as the plainest of generators gives it, with no trace of an info string. */
export function bare(markdown: string): string {
  const blocks = [...markdown.matchAll(/^```.*\n([^`]*)```$/gm)];
  return blocks.map(([, code = ""]) => `<p>Words.</p><pre><code>${code.replaceAll("<", "&lt;")}</code></pre>`).join("");
}

export const stock = bare(readFileSync(join(import.meta.dirname, "author-docs/stock.md"), "utf8"));

export async function open(page: Page, host: Host, body: string, origin = host.origin): Promise<void> {
  write(join(host.folder, "page.html"), `<!doctype html><html lang="en"><title>Docs</title><main>${body}</main>`);
  await page.goto(`${origin}/page.html`);
}
