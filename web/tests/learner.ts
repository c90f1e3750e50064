import { expect, type Locator, type Page } from "@playwright/test";

/** The lesson screen, as a learner works it. */
export class Learner {
  readonly rows: Locator;
  readonly primary: Locator;
  readonly locks: Locator;
  readonly story: Locator;

  constructor(readonly page: Page) {
    this.rows = page.locator(".timeline > li");
    this.primary = page.locator(".dock .primary");
    this.locks = page.getByRole("region", { name: "Who holds what" });
    this.story = page.getByRole("region", { name: "Story" });
  }

  async open(address: string, steps = 0): Promise<void> {
    await this.page.goto(address);
    await expect(this.primary).toBeVisible();
    await this.step(steps);
  }

  /** Waits until there are so many rows and the next step can be run. */
  async settle(rows: number): Promise<void> {
    await expect(this.rows).toHaveCount(rows);
    await expect(this.primary).toHaveAttribute("aria-disabled", "false");
  }

  async step(times = 1): Promise<void> {
    for (let done = 0; done < times; done++) {
      const rows = await this.rows.count();
      await this.primary.click();
      await this.settle(rows + 1);
    }
  }

  /** Types and presses Enter, without waiting for what comes of it. */
  async enter(session: string, sql: string): Promise<void> {
    await this.input(session).fill(sql);
    await this.input(session).press("Enter");
  }

  async run(session: string, sql: string): Promise<void> {
    const rows = await this.rows.count();
    await this.enter(session, sql);
    await this.settle(rows + 1);
  }

  /** Counted from 1. */
  row(number: number): Locator {
    return this.rows.nth(number - 1);
  }

  head(session: string): Locator {
    return this.page.locator(`.head[data-session="${session}"]`);
  }

  input(session: string): Locator {
    return this.page.getByLabel(`SQL for session ${session}`, { exact: true });
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }
}

/** A double click whose second half comes once the first has had its effect, however quick or slow the machine is. */
export async function doubleClick(button: Locator, effect: () => Promise<void>): Promise<void> {
  const { mouse } = button.page();
  await button.hover();
  await mouse.down();
  await mouse.up();
  await effect();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}
