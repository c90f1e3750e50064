// Sites as an author builds and hosts them.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, extname, join } from "node:path";
import { promisify } from "node:util";
import type { Locator, Page } from "@playwright/test";
import { violationsOn } from "./axe";
import { test as base, expect, serve } from "./harness";

const run = promisify(execFile);

/** A failure also tells what the report said of each scenario that did not pass. */
function withReport(error: Error & { stdout?: string }): never {
  error.message += String(error.stdout).replace(/^ok .*\n( {6}.*\n)*/gm, "");
  throw error;
}

export const lockstep = (...args: string[]) => run(process.env.LOCKSTEP_BIN ?? "", args).catch(withReport);

/** For work that is long, and that other tests do in small under the race detector. */
export const lockstepWithoutRaceDetector = (...args: string[]) =>
  run("go", ["run", "./cmd/lockstep", ...args], { cwd: join(import.meta.dirname, "../..") }).catch(withReport);

export function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

const types: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** A folder behind a server that knows nothing but files. */
export interface Host {
  folder: string;
  origin: string;
}

async function host(use: (host: Host) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "lockstep-sites-"));
  write(join(folder, "favicon.ico"), "");
  const server = createServer((request, response) => {
    const name = decodeURIComponent(new URL(request.url ?? "", "http://host").pathname).replace(/\/$/, "/index.html");
    try {
      const body = readFileSync(join(folder, name));
      response.writeHead(200, { "Content-Type": types[extname(name)] ?? "text/plain" }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  await use({ folder, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
}

interface Sites {
  host: Host;
  /** A Lockstep server that lets the host in. */
  friend: string;
  /** A copy of author-docs, whose export is in its folder `lockstep`. */
  docs: string;
}

export const test = base.extend<object, Sites>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  host: [({}, use) => host(use), { scope: "worker" }],
  friend: [
    ({ host }, use) => serve([join(import.meta.dirname, "fixtures"), "--origin", host.origin], use),
    { scope: "worker" },
  ],
  docs: [
    async ({ host }, use) => {
      const docs = join(host.folder, "docs");
      cpSync(join(import.meta.dirname, "author-docs"), docs, { recursive: true });
      await lockstep("export", docs, "--out", join(docs, "lockstep"));
      await use(docs);
    },
    { scope: "worker" },
  ],
  baseURL: ({ host }, use) => use(host.origin),
});

/** Each builds `docs` into the host's folder `name`, with a tag for embed.js, and gives the address of stock.md. */
export const generators = {
  async MkDocs({ folder }: Host, name: string, docs: string, attributes: string): Promise<string> {
    const project = join(folder, `${name}-project`);
    cpSync(docs, join(project, "docs"), { recursive: true });
    write(
      join(project, "overrides/main.html"),
      `{% extends "base.html" %}{% block extrahead %}
      <script src="{{ 'lockstep/embed.js'|url }}" ${attributes} defer></script>{% endblock %}`,
    );
    // The theme would fetch highlight.js from another host.
    write(
      join(project, "mkdocs.yml"),
      "site_name: Shop\ntheme: {name: mkdocs, custom_dir: overrides, highlightjs: false}\nmarkdown_extensions: [codehilite]\n",
    );
    await run("mkdocs", ["build", "--quiet", "--site-dir", join(folder, name)], { cwd: project });
    return `/${name}/stock/`;
  },

  /** With highlighting and line numbers, which only `sql lockstep` gets. */
  async Hugo({ folder }: Host, name: string, docs: string, attributes: string, inTable = true): Promise<string> {
    const project = join(folder, `${name}-project`);
    cpSync(join(docs, "lockstep"), join(project, "static/lockstep"), { recursive: true });
    const markdown = readFileSync(join(docs, "stock.md"), "utf8").replaceAll("```lockstep", "```sql lockstep");
    write(join(project, "content/stock/index.md"), markdown);
    cpSync(join(docs, "lamp.svg"), join(project, "content/stock/lamp.svg"));
    write(
      join(project, "layouts/_default/single.html"),
      `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>{{ .Title }}</title>
      <script src="{{ "lockstep/embed.js" | relURL }}" ${attributes}></script>
      <main style="max-width: 640px; margin: auto"><h1>{{ .Title }}</h1>{{ .Content }}</main>`,
    );
    write(
      join(project, "config.toml"),
      `baseURL = "/${name}/"\n[markup.highlight]\nlineNos = true\nlineNumbersInTable = ${inTable}\n`,
    );
    await run("hugo", ["--quiet", "--destination", join(folder, name)], { cwd: project });
    return `/${name}/stock/`;
  },
};

export const button = (player: Locator, name: string) => player.getByRole("button", { name, exact: true });

export const rowsOf = (player: Locator) => player.locator(".timeline > li:visible");

export async function step(player: Locator, times = 1): Promise<void> {
  for (let done = 0; done < times; done++) {
    const rows = await rowsOf(player).count();
    await button(player, "Next step").click();
    await expect(rowsOf(player)).toHaveCount(rows + 1);
    await expect(player.locator(".primary")).toHaveAttribute("aria-disabled", "false");
  }
}

export function socketsOf(page: Page): string[] {
  const urls: string[] = [];
  page.on("websocket", (socket) => urls.push(socket.url()));
  return urls;
}

export async function expectAccessible(page: Page, within = "html"): Promise<void> {
  expect(await violationsOn(page, { within })).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}
