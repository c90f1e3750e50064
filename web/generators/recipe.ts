// A section of docs/generators.md, read as the things that it tells an author to do.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { write } from "../tests/sites";

export interface Recipe {
  /** Text to put in a file, by the file's path. */
  snippets: Map<string, string>;
  commands: string;
  /** The folder that the commands export. */
  source: string;
  example: string;
  /** The edit that adds Run it live. */
  live: { put: string; after: string };
}

export const guide = readFileSync(join(import.meta.dirname, "../../docs/generators.md"), "utf8");

function find(text: string, pattern: RegExp): string[] {
  const match = text.match(pattern);
  if (!match) throw new Error(`the recipe has nothing like ${pattern}`);
  return match.slice(1);
}

export function readRecipe(heading: string): Recipe {
  const [section = ""] = find(`${guide}\n## `, new RegExp(`\n## ${heading}\n(.*?)\n## `, "s"));
  const snippets = new Map<string, string>();
  for (const [, sentence = "", text = ""] of section.matchAll(/^(.*):\n\n```(?:js|python|html|yaml)\n([^`]*)```$/gm)) {
    const [path = ""] = find(sentence, /`([\w./]+\.\w+)`/);
    snippets.set(path, text);
  }
  const [commands = ""] = find(section, /^```sh\n([^`]*)```$/m);
  const [source = ""] = find(commands, /^lockstep export (\S+)/);
  const [example = ""] = find(section, /^````markdown\n(.*?)^````$/ms);
  const [put = "", after = ""] = find(section, /\*\*Run it live\*\*, put `(.*?)` after `(.*?)`/);
  return { snippets, commands, source, example, live: { put, after } };
}

/** A file that the site has already marks the place for its snippet. */
export function addSnippets({ snippets, live }: Recipe, project: string, server: string): void {
  for (const [path, written] of snippets) {
    const snippet = written.replace(live.after, live.after + live.put.replace("URL", server));
    const file = join(project, path);
    const text = existsSync(file) ? readFileSync(file, "utf8") : "The recipe goes here.";
    const [line = "", indent = ""] = find(text, /^(( *).*The recipe goes here.*)$/m);
    write(file, text.replace(line, indent + snippet));
  }
}
