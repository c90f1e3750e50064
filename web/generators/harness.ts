import { execFile } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { test as base, type Host, lockstep, write } from "../tests/sites";
import type { Generator } from "./generators";
import { addSnippets, readRecipe } from "./recipe";

export interface Options {
  generator: Generator;
}

interface Site {
  /** The built site, which the host serves at /shop/. */
  folder: string;
  /** What the guide's commands printed. */
  log: string;
}

/** Does to a copy of the generator's site what the guide says, and no more. */
async function build(generator: Generator, host: Host, server: string): Promise<Site> {
  const recipe = readRecipe(generator.heading);
  const project = join(host.folder, "project");
  cpSync(join(import.meta.dirname, "sites", generator.folder), project, { recursive: true });
  symlinkSync(join(import.meta.dirname, "node_modules"), join(project, "node_modules"));
  const [home, ending = ""] = generator.home;
  write(join(project, home), `# Home\n\n${recipe.example}\n${ending}`);
  addSnippets(recipe, project, server);
  await lockstep("init", join(project, recipe.source));
  await lockstep("verify", join(project, recipe.source), "--update");

  const bin = join(host.folder, "bin");
  mkdirSync(bin);
  symlinkSync(process.env.LOCKSTEP_BIN ?? "", join(bin, "lockstep"));
  const exclusion = generator.excludes ? ` --exclude ${recipe.source}/secret.md` : "";
  const commands = recipe.commands.replace("\n", `${exclusion}\n`);
  const { stdout, stderr } = await promisify(execFile)("sh", ["-ec", commands], {
    cwd: project,
    env: { ...process.env, PATH: bin + delimiter + process.env.PATH, SITE_URL: `${host.origin}/shop/` },
  });
  const folder = join(host.folder, "shop");
  cpSync(join(project, generator.output), folder, { recursive: true });
  return { folder, log: stdout + stderr };
}

export const test = base.extend<object, Options & { site: Site }>({
  generator: [undefined as never, { scope: "worker", option: true }],
  site: [
    async ({ generator, host, friend }, use) => use(await build(generator, host, friend)),
    { scope: "worker", auto: true, timeout: 240_000 },
  ],
  baseURL: ({ host }, use) => use(`${host.origin}/shop/`),
});
