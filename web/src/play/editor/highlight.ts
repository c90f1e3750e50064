// Colour only. What a text means is for the server's parser to say.

import { type Extension, type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { parser } from "@lezer/markdown";
import { tokensOf } from "../../stage/tokens";

/** Past this many characters a text is left plain, so that typing stays quick. */
const maxHighlighted = 100_000;

type Marks = Range<Decoration>[];

/** A part of the document. */
interface Span {
  from: number;
  to: number;
}

const mark = (name: string, from: number, length: number) =>
  Decoration.mark({ class: `cm-${name}` }).range(from, from + length);

function markSql(sql: string, offset: number): Marks {
  const tokens = [...tokensOf(sql)].filter(({ kind }) => kind !== "other");
  return tokens.map(({ kind, text, from }) => mark(kind, offset + from, text.length));
}

/** The kind of block that an info string names, which is "steps" if it names none. A generator's attributes do not count. */
function kindOf(info: string): string | undefined {
  const words = info.toLowerCase().replace(/"[^"]*"|'[^']*'|\[[^\]]*\]|=[^\s,}]*/g, " ");
  const rest = /\blockstep\b(.*)/.exec(words)?.[1];
  if (rest === undefined) return undefined;
  return /\b(?:setup|worker|always|sometimes|never|starter|solution|variant)\b/.exec(rest)?.[0] ?? "steps";
}

/** A `never` block holds outcomes, and a `sometimes` block may. */
function holdsOutcomes(kind: string | undefined, code: string): boolean {
  const startsWithOutcome = /^(\s*--.*\n)*\s*(a lock is left|\w+ (waits|resumes|succeeds|fails|warns|gets))\b/.test(
    code,
  );
  return kind === "never" || (kind === "sometimes" && startsWithOutcome);
}

function markOutcomes(code: string, offset: number): Marks {
  const words = /--.*|\b(?:a lock is left|anyone|waits(?: for)?|resumes|succeeds|fails|warns|gets|and)\b/g;
  return [...code.matchAll(words)].map(({ 0: text, index }) =>
    mark(text.startsWith("--") ? "comment" : "keyword", offset + index, text.length),
  );
}

/** A step ends with the line of its semicolon or its backslash command, or else before the next prompt. */
function endOfStep(code: string, start: number): number {
  let hasCommand = false;
  let isComplete = false;
  for (const { kind, text, from } of tokensOf(code, start)) {
    if (text.trim()) {
      hasCommand ||= kind === "command";
      if (kind !== "comment") isComplete = hasCommand || text === ";";
    } else if (text.includes("\n") && (isComplete || /^\w+> /.test(code.slice(from + text.length)))) {
      return from;
    }
  }
  return code.length;
}

/** The prompts of a block of steps, each with its SQL. The rest of the block is expected output. */
function stepsIn(code: string): (Span & { session: string; prompt: string })[] {
  const steps = [];
  let end = 0;
  for (const { 0: prompt, 1: session = "", index } of code.matchAll(/(?<=^ *)(\w+)> /gm)) {
    // What looks like a prompt may be inside the last step's quotes.
    if (index < end) continue;
    end = endOfStep(code, index + prompt.length);
    steps.push({ session, prompt, from: index + prompt.length, to: end });
  }
  return steps;
}

/** In a list or a quotation, a block's code comes in pieces. Spaces between them keep every offset true. */
function joinCode(doc: Text, pieces: Span[]): { code: string; offset: number } {
  const offset = pieces[0]?.from ?? 0;
  let code = "";
  for (const { from, to } of pieces) code = code.padEnd(from - offset) + doc.sliceString(from, to);
  return { code, offset };
}

function markScenario(doc: Text, sessions: string[]): Marks {
  const marks: Marks = [];
  const lineClasses = new Map<number, string>();
  const classify = (name: string, { from, to }: Span) => {
    for (let line = doc.lineAt(from).number; line <= doc.lineAt(to).number; line++) lineClasses.set(line, name);
  };
  const addSql = (sql: string, from: number) => {
    classify("code", { from, to: from + sql.trimEnd().length });
    for (const one of markSql(sql, from)) marks.push(one);
  };

  for (const cursor = parser.parse(doc.toString()).cursor(); cursor.next(); ) {
    if (cursor.name.startsWith("ATXHeading")) classify("heading", cursor);
    if (cursor.name !== "FencedCode") continue;
    classify("output", cursor);
    const infoSpan = cursor.node.getChild("CodeInfo");
    const info = infoSpan ? doc.sliceString(infoSpan.from, infoSpan.to) : "";
    const { code, offset } = joinCode(doc, cursor.node.getChildren("CodeText"));
    const kind = kindOf(info);
    const isVariant = kind === "variant";
    if (kind === "steps" || isVariant) {
      const steps = stepsIn(code);
      const [first] = steps;
      // A variant has plain SQL up to its first prompt.
      const plain = isVariant ? code.slice(0, first && first.from - first.prompt.length) : "";
      if (plain.trim()) addSql(plain, offset);
      for (const { session, prompt, from, to } of steps) {
        marks.push(mark(`prompt lane-${sessions.indexOf(session)}`, offset + from - prompt.length, prompt.length));
        addSql(code.slice(from, to), offset + from);
      }
    } else if (code && holdsOutcomes(kind, code)) {
      classify("code", { from: offset, to: offset + code.trimEnd().length });
      for (const one of markOutcomes(code, offset)) marks.push(one);
    } else if (code && /lockstep|sql/.test(info)) {
      addSql(code, offset);
    }
  }
  for (const [line, name] of lineClasses)
    marks.push(Decoration.line({ class: `cm-${name}` }).range(doc.line(line).from));
  return marks;
}

export const sqlHighlighting: Extension = EditorView.decorations.compute(["doc"], ({ doc }) =>
  Decoration.set(doc.length > maxHighlighted ? [] : markSql(doc.toString(), 0)),
);

/** What the run adds to the Markdown: its sessions in lane order, and the line of the next step. */
export interface Cues {
  sessions: string[];
  nextLine?: number;
}

export const setCues = StateEffect.define<Cues>();

const cues = StateField.define<Cues>({
  create: () => ({ sessions: [] }),
  update: (value, { effects }) => effects.find((effect) => effect.is(setCues))?.value ?? value,
});

export const scenarioHighlighting: Extension = [
  cues,
  EditorView.decorations.compute(["doc", cues], (state) => {
    const { sessions, nextLine } = state.field(cues);
    const marks = state.doc.length > maxHighlighted ? [] : markScenario(state.doc, sessions);
    if (nextLine && nextLine <= state.doc.lines) {
      marks.push(Decoration.line({ class: "cm-up-next" }).range(state.doc.line(nextLine).from));
    }
    return Decoration.set(marks, true);
  }),
];
