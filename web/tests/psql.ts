import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter } from "node:path";
import { expect, type Locator } from "@playwright/test";
import type { Learner } from "./learner";

/** Real psql, started by a shell from the command that a page shows. It ends with its input, or with its server. */
export class Psql {
  output = "";
  readonly exitCode: Promise<number>;
  readonly #process: ChildProcessWithoutNullStreams;

  constructor(command: string, name?: string) {
    const PATH = [process.env.LOCKSTEP_PG_BIN, process.env.PATH].filter(Boolean).join(delimiter);
    const env = { PATH, PGAPPNAME: name };
    this.#process = spawn("sh", ["-c", `exec ${command} --no-psqlrc --no-align --tuples-only`], { env });
    this.exitCode = once(this.#process, "close").then(([code]) => code);
    for (const stream of [this.#process.stdout, this.#process.stderr])
      stream.on("data", (text) => (this.output += text));
  }

  type(text: string): this {
    this.#process.stdin.write(`${text}\n`);
    return this;
  }

  quit(): Promise<number> {
    this.#process.stdin.end();
    return this.exitCode;
  }
}

/** Opens the dialog, and gives its psql command. */
export async function connect(learner: Learner, { holds = false } = {}): Promise<string> {
  const { page } = learner;
  if (await learner.button("More").isVisible()) await learner.button("More").click();
  await learner.button("Connect your own client").click();
  const command = await page.getByRole("figure", { name: "psql command" }).locator("pre").innerText();
  if (holds) await page.getByLabel("Hold every client").check();
  await learner.button("Close").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  return command;
}

/** What a client's lane has in place of an input. */
export function controlsOf({ page }: Learner, session: string): Locator {
  return page.locator(`.client[data-session="${session}"]`);
}

/** Lets a held client's next statement go, once that is the expected one. */
export async function pass(learner: Learner, session: string, sql: string): Promise<void> {
  await expect(controlsOf(learner, session)).toContainText(sql);
  await learner.button(`Let it go in session ${session}`).click();
}
