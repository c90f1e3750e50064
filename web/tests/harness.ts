import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test as base, type ConsoleMessage, expect, type Page } from "@playwright/test";
import { Learner } from "./learner";

export { expect };

export const phone = { width: 390, height: 844 };

/** The real binary, with its rooms in a temporary folder. A folder is watched only if `args` has --watch. */
export class Server {
  url = "";
  #process?: ChildProcess;
  #exited?: Promise<unknown>;
  readonly #data = mkdtempSync(join(tmpdir(), "lockstep-data-"));

  constructor(readonly args: string[]) {}

  /** A second start has the port and the rooms of the first. */
  async start(): Promise<void> {
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const args = ["serve", "--no-watch", ...this.args, "--addr", address, "--data", this.#data];
    const server = spawn(process.env.LOCKSTEP_BIN ?? "", args, { stdio: ["ignore", "pipe", "inherit"] });
    this.#process = server;
    this.#exited = once(server, "exit");
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), this.#exited]);
    this.url = new URL(line).origin;
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    this.#process?.kill(signal);
    await this.#exited;
  }

  async runFor(use: (server: Server) => Promise<void>): Promise<void> {
    try {
      await this.start();
      await use(this);
    } finally {
      await this.stop("SIGINT");
      rmSync(this.#data, { recursive: true });
    }
  }
}

/** Runs the real binary for as long as `use` takes. */
export function serve(args: string[], use: (url: string) => Promise<void>): Promise<void> {
  return new Server(args).runFor(({ url }) => use(url));
}

/** Collects errors in the console, where CSP violations land too, and whatever is asked of another host. */
export function watchForFaults(page: Page, faults: string[], isExpected: (message: ConsoleMessage) => boolean): void {
  const checkHost = (url: string) => {
    if (new URL(url.replace(/^blob:/, "")).hostname !== "127.0.0.1") faults.push(`request to ${url}`);
  };
  page.on("request", (request) => checkHost(request.url()));
  page.on("websocket", (socket) => checkHost(socket.url()));
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => {
    if (message.type() === "error" && !isExpected(message))
      faults.push(`${message.text()} at ${message.location().url}`);
  });
}

/** Leaves a run that has lost its connection to the reader. */
export function keepFromRecovering(page: Page): Promise<void> {
  return page.routeWebSocket(/\/ws\/probe/, (socket) => socket.close());
}

interface Servers {
  /** Serves the built-in course. */
  course: string;
  /** Serves tests/fixtures, and is the base of relative addresses. */
  fixtures: string;
}

export const test = base.extend<{ learner: Learner }, Servers>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  course: [({}, use) => serve([], use), { scope: "worker" }],
  // biome-ignore lint/correctness/noEmptyPattern: as above
  fixtures: [({}, use) => serve([join(import.meta.dirname, "fixtures")], use), { scope: "worker" }],
  baseURL: ({ fixtures }, use) => use(fixtures),

  page: async ({ page }, use) => {
    const faults: string[] = [];
    watchForFaults(
      page,
      faults,
      // The browser itself logs each probe of a server that is down.
      (message) =>
        message.location().url.endsWith("/no-such-page")
          ? message.text().includes("404")
          : message.text().includes("/ws/probe"),
    );
    await use(page);
    expect(faults).toEqual([]);
  },

  learner: ({ page }, use) => use(new Learner(page)),
});
