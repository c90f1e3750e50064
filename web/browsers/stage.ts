import { Key } from "selenium-webdriver";
import type { Visitor } from "./visitor";

/** The run that a visitor has on the screen: a lesson's, the playground's, a room's, or that of the player at `within`. */
export class Stage {
  readonly rows: string;
  readonly primary: string;

  constructor(
    readonly visitor: Visitor,
    readonly within = "",
  ) {
    this.rows = `${within} .timeline > li`;
    this.primary = within ? `${within} .primary` : ".dock .primary";
  }

  head(session: string): string {
    return `${this.within} .head[data-session="${session}"]`;
  }

  /** Waits until there are so many rows and the next step can be run. */
  async settle(rows: number): Promise<void> {
    await this.visitor.counts(this.rows, rows);
    await this.visitor.find(this.primary);
  }

  async step(times = 1): Promise<void> {
    for (let done = 0; done < times; done++) {
      const { length } = await this.visitor.texts(this.rows);
      await this.visitor.click(this.primary);
      await this.settle(length + 1);
    }
  }

  async run(session: string, sql: string): Promise<void> {
    const { length } = await this.visitor.texts(this.rows);
    await this.visitor.type(`${this.within} [aria-label="SQL for session ${session}"]`, sql + Key.ENTER);
    await this.settle(length + 1);
  }
}
