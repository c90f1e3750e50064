// Edits the pooler in a text's front matter, and leaves every other line as it is.

import type { Pooler } from "../generated/protocol";

/** As for the server's parser, two rules around a fence are no front matter. */
const frontMatter = /^---[ \t]*\n((?:(?!```).*\n)*?)---[ \t]*(?:\n|$)/;
/** Our key, the rest of its line, and the lines under it. */
const ourKey = /^["']?lockstep["']?[ \t]*:(.*)\n((?:(?:[ \t#}].*)?\n)*)/m;

function inBlock(lines: string, entry: string): string {
  const indent = /^[ \t]+(?=[^\s#])/m.exec(lines)?.[0] ?? "  ";
  const old = new RegExp(`^${indent}["']?pooler["']?[ \\t]*:.*\\n(?:${indent}[ \\t}].*\\n)*`, "m");
  const line = entry && `${indent}${entry}\n`;
  return old.test(lines) ? lines.replace(old, line) : line + lines;
}

function inBraces(text: string, entry: string): string {
  const without = text.replace(/["']?\bpooler["']?\s*:\s*\{[^}]*\}\s*,?\s*/, "").replace(/,\s*(?=\}\s*$)/, "");
  return entry ? without.replace(/\{(\s*\})?/, (_, end) => `{${entry}${end ? "}" : ", "}`) : without;
}

export function withPooler(markdown: string, pooler: Pooler | undefined): string {
  const entry = pooler ? `pooler: {mode: ${pooler.mode}, size: ${pooler.size}}` : "";
  const [whole = "", yaml = ""] = frontMatter.exec(markdown) ?? [];
  const edit = (_: string, rest: string, lines: string) => {
    const value = /^\s*\{/.test(rest + lines)
      ? inBraces(`${rest}\n${lines}`, entry)
      : `${rest}\n${inBlock(lines, entry)}`;
    return /^\s*(\{\s*\})?\s*$/.test(value) ? "" : `lockstep:${value}`;
  };
  const edited = (ourKey.test(yaml) ? yaml : `${yaml}lockstep:\n`).replace(ourKey, edit);
  if (edited === yaml) return markdown;
  return (edited.trim() && `---\n${edited}---\n`) + markdown.slice(whole.length);
}

/** Whether the text has nothing of the visitor's own. The switch may have written a pooler. */
export function isBlank(markdown: string): boolean {
  return !withPooler(markdown, undefined).trim();
}
