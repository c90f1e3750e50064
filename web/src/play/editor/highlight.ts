// Colour only. What a text means is for the server's parser to say.

import { type Extension, type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { emphasisOf, token } from "../../stage/Sql";

/** Past this many characters a text is left plain, so that typing stays quick. */
const maxHighlighted = 100_000;

type Marks = Range<Decoration>[];

const mark = (name: string, from: number, length: number) =>
  Decoration.mark({ class: `cm-${name}` }).range(from, from + length);

function markSql(sql: string, from: number): Marks {
  return [...sql.matchAll(token)].flatMap(({ 0: text, index }) => {
    const name = emphasisOf(text) ?? (/^('.|\d+$)/s.test(text) ? "literal" : undefined);
    return name ? mark(name, from + index, text.length) : [];
  });
}

const endsStep = /(;|\\g(set)?\b.*)\s*(--.*)?$|^\s*\\/;

function markScenario(doc: Text, sessions: string[]): Marks {
  const marks: Marks = [];
  let fence: { marker: string; holds: "steps" | "sql" | "other" } | undefined;
  let isInStep = false;
  for (let number = 1; number <= doc.lines; number++) {
    const { text, from } = doc.line(number);
    const lineClass = (name: string) => marks.push(Decoration.line({ class: `cm-${name}` }).range(from));
    const [, marker = "", info = ""] = /^[\s>]*(`{3,}|~{3,})(.*)/.exec(text) ?? [];
    const [prompt, session = ""] = /^\s*(\w+)> /.exec(text) ?? [];
    if (!fence && marker) {
      fence = { marker, holds: /lockstep\s*$/.test(info) ? "steps" : /lockstep|sql/.test(info) ? "sql" : "other" };
      isInStep = false;
      lineClass("output");
    } else if (!fence) {
      if (/^#{1,6} /.test(text)) lineClass("heading");
    } else if (marker.startsWith(fence.marker) && !info.trim()) {
      fence = undefined;
      lineClass("output");
    } else if (fence.holds === "sql" || (fence.holds === "steps" && (prompt || isInStep))) {
      const start = fence.holds === "steps" && prompt ? prompt.length : 0;
      lineClass("code");
      if (start > 0) marks.push(mark(`prompt lane-${sessions.indexOf(session)}`, from, start));
      marks.push(...markSql(text.slice(start), from + start));
      isInStep = !endsStep.test(text.slice(start));
    } else {
      lineClass("output");
    }
  }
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
