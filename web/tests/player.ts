import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import type { Locator, Page } from "@playwright/test";
import { test as base, expect } from "./harness";
import { Learner } from "./learner";

/** The playground, as a visitor works it. */
export class Player extends Learner {
  readonly editor: Locator;
  readonly reading: Locator;
  readonly heads: Locator;

  constructor(page: Page) {
    super(page);
    this.editor = page.getByLabel("Scenario in Markdown");
    this.reading = page.locator(".editor-foot > p");
    this.heads = page.locator(".head h3");
  }

  override async open(address = "/play"): Promise<void> {
    // Between two addresses that differ only in the fragment, goto would not wait for the page.
    await this.page.goto("about:blank");
    await this.page.goto(address);
    await expect(this.page.locator(".playground")).toBeVisible();
  }

  override async settle(rows: number): Promise<void> {
    await expect(this.rows).toHaveCount(rows);
    await expect(this.page.locator(".status")).toHaveAttribute("data-status", "live");
    await expect(this.page.locator(".heads")).not.toContainText("Running");
  }

  /** Picks an item of the Share menu, which on a phone is part of More. */
  async choose(item: string): Promise<void> {
    await this.button(/^(Share|More)$/).click();
    await this.page.locator(".share-menu").getByText(item).click();
  }

  /** Gives what the item copied. */
  async share(item: string): Promise<string> {
    await this.choose(item);
    const dialog = this.page.getByRole("dialog");
    await expect(dialog.getByRole("status")).toHaveText("Copied to the clipboard.");
    const text = await dialog.getByRole("textbox").inputValue();
    await this.button("Close").click();
    return text;
  }
}

export const test = base.extend<{ player: Player }>({ player: ({ page }, use) => use(new Player(page)) });

/** Makes a link without the product's encoder. */
export function linkOf(markdown: string | Buffer): string {
  return `/play#v1.${deflateSync(markdown).toString("base64url")}`;
}

export function block(body: string, kind = ""): string {
  return `\`\`\`sql lockstep${kind && ` ${kind}`}\n${body}\n\`\`\`\n`;
}

/** Throws unless the real `lockstep verify` passes this text. */
export function verify(markdown: string): void {
  const file = test.info().outputPath("copied.md");
  writeFileSync(file, markdown);
  execFileSync(process.env.LOCKSTEP_BIN ?? "", ["verify", file]);
}
