// What can be imported: an isolation spec, a psql transcript, a labelled script or a server log.

import type { ParsedSpec } from "../generated/httpd";
import { parseOnServer } from "./reading";
import type { Draft } from "./storage";

/** Enough of a file to see that it is past the limit. */
const maxReadBytes = 2 * 2 ** 20 + 4;
/** Enough of a text to tell what it is, and within the limit in any encoding. */
const startLength = 2 ** 18;

export type Kind = NonNullable<ParsedSpec["kind"]>;

export interface Spec {
  /** The file's name less its ending, or empty for pasted text. */
  name: string;
  text: string;
  /** A spec's permutation or a log's incident, from 1. With 0 the server chooses. */
  permutation: number;
  /** What the server last took the text for. */
  kind?: Kind;
  setup?: string;
}

export const noSpec: Spec = { name: "", text: "", permutation: 0 };

/** Asks the server. Plain SQL and Markdown are of no kind. */
export async function kindOf(text: string): Promise<Kind | undefined> {
  const parsed: ParsedSpec = await parseOnServer("play/spec", text.slice(0, startLength), "text");
  return parsed.kind;
}

export async function textInFile(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.slice(0, maxReadBytes).arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  return new TextDecoder(encoding).decode(bytes);
}

/** Several files are the windows of a transcript or the parts of a log. Plain SQL among them is the setup. */
export async function specInFiles(files: File[]): Promise<Partial<Spec>> {
  const read = await Promise.all(
    files.map(async (file) => {
      const text = await textInFile(file);
      const kind = (await kindOf(text)) ?? (file.name.endsWith(".spec") ? "spec" : undefined);
      return { name: file.name, text, kind, isSetup: !kind && /\.sql$/i.test(file.name) };
    }),
  );
  const setups = read.filter(({ isSetup }) => isSetup).map(({ text }) => text);
  const setup = setups.length > 0 ? { setup: setups.join("\n") } : {};
  const parts = read.filter(({ isSetup }) => !isSetup);
  const [first] = parts;
  if (!first) return setup;
  const text = parts.length > 1 ? parts.map(({ name, text }) => `==> ${name} <==\n${text}`).join("\n") : first.text;
  return { name: first.name.replace(/\.\w+$/, ""), text, kind: first.kind, permutation: 0, ...setup };
}

/** An import of a log says so in its prose, which a link or another draft may have brought here. */
export function mayHoldLogData({ markdown, spec }: Draft): boolean {
  return spec?.kind === "log" || markdown.includes("This comes from a server log");
}
