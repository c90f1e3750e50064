// The programs that a test starts besides Lockstep, and their ports.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";

/** Debian leaves /usr/sbin, where nginx is, off an ordinary user's PATH. */
export function findProgram(...names: string[]): string {
  const folders = [...(process.env.PATH?.split(delimiter) ?? []), "/usr/sbin"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on PATH; see test-browsers in docs/development.md`);
  return found;
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Programs that end together, and a temporary folder that is their home. */
export class Programs {
  readonly folder = mkdtempSync(join(tmpdir(), "lockstep-programs-"));
  /** The lines that they and their children have written. */
  readonly output: string[] = [];
  readonly #stops: (() => Promise<unknown>)[] = [];

  start(name: string, args: string[], env: NodeJS.ProcessEnv = {}): ChildProcessWithoutNullStreams {
    // In a process group of its own, so that a browser goes with its driver even if it hangs.
    const child = spawn(findProgram(name), args, {
      detached: true,
      env: { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: this.folder, TMPDIR: this.folder, ...env },
    });
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (line) => this.output.push(line));
    }
    const closed = once(child, "close");
    const end = () => {
      try {
        if (child.pid) process.kill(-child.pid, "SIGTERM");
      } catch {
        // The group has ended by itself.
      }
    };
    process.once("exit", end);
    this.#stops.unshift(() => {
      process.off("exit", end);
      end();
      return closed;
    });
    return child;
  }

  async awaitPort(port: number): Promise<void> {
    const state = async () => ((await isListening(port)) ? "listening" : this.output.join("\n"));
    await expect.poll(state, { message: `port ${port} opens`, intervals: [25] }).toBe("listening");
  }

  async stop(): Promise<void> {
    for (const stop of this.#stops.splice(0)) await stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
