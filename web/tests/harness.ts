import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect } from "@playwright/test";
import { Learner } from "./learner";

export { expect };

export const phone = { width: 390, height: 844 };

/** Runs the real binary for as long as `use` takes. A folder is watched only if `args` has --watch. */
export async function serve(args: string[], use: (url: string) => Promise<void>): Promise<void> {
  const server = spawn(process.env.LOCKSTEP_BIN ?? "", ["serve", "--no-watch", ...args, "--addr", "127.0.0.1:0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  try {
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), exited]);
    await use(new URL(line).origin);
  } finally {
    server.kill("SIGINT");
    await exited;
  }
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

  // Every test also shows that nothing went wrong in the console, where CSP violations land too,
  // and that nothing was asked of another host.
  page: async ({ page }, use) => {
    const faults: string[] = [];
    const checkHost = (url: string) => {
      if (new URL(url).hostname !== "127.0.0.1") faults.push(`request to ${url}`);
    };
    page.on("request", (request) => checkHost(request.url()));
    page.on("websocket", (socket) => checkHost(socket.url()));
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => {
      const isOwn404 = message.text().includes("404") && message.location().url.endsWith("/no-such-page");
      if (message.type() === "error" && !isOwn404) faults.push(message.text());
    });
    await use(page);
    expect(faults).toEqual([]);
  },

  learner: ({ page }, use) => use(new Learner(page)),
});
