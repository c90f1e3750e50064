import { setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Fault } from "../live/socket";
import { Link } from "../ui/Button";
import { useLatest } from "../ui/hooks";
import { completion, type Vocabulary } from "./editor/complete";
import { type Cues, scenarioHighlighting, setCues } from "./editor/highlight";
import { useEditor } from "./editor/mount";
import { laneColours } from "./editor/theme";

interface Props extends Cues {
  text: string;
  faults: Fault[];
  /** What to say when there is no fault. */
  summary: string;
  vocabulary: Vocabulary;
  onChange(text: string): void;
  onRunAll(): void;
  /** Beside the summary. */
  children?: ComponentChildren;
}

export function MarkdownEditor(props: Props) {
  const { text, faults, summary, sessions, nextLine, onChange, children } = props;
  const latest = useLatest(props);
  const runAll = () => {
    latest.current.onRunAll();
    return true;
  };
  const { host, editor } = useEditor({
    label: "Scenario in Markdown",
    text,
    onChange,
    extensions: () => [
      completion(() => latest.current.vocabulary),
      keymap.of([{ key: "Mod-Enter", run: runAll }]),
      scenarioHighlighting,
      lineNumbers(),
      placeholder("Write or paste a whole scenario here, or just type into the sessions."),
    ],
  });
  useLayoutEffect(() => void host.current?.shadowRoot?.adoptedStyleSheets.push(laneColours()), []);
  const lineAt = ({ state: { doc } }: EditorView, line: number) => doc.line(Math.max(1, Math.min(line, doc.lines)));

  useLayoutEffect(() => {
    const view = editor.current;
    if (!view) return;
    const diagnostics = faults.flatMap(({ line, column = 1, message }) => {
      if (!line) return [];
      const { from, to, text } = lineAt(view, line);
      const before = [...text].slice(0, column - 1).join("");
      return { from: from + before.length, to, message, severity: "error" as const };
    });
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [JSON.stringify(faults)]);

  useLayoutEffect(() => {
    const view = editor.current;
    if (!view) return;
    view.dispatch({ effects: setCues.of({ sessions, nextLine }) });
    if (!nextLine || view.hasFocus) return;
    view.dispatch({ effects: EditorView.scrollIntoView(lineAt(view, nextLine).from, { y: "center" }) });
  }, [sessions.join(), nextLine]);

  const goTo = (line: number) => {
    const view = editor.current;
    view?.dispatch({ selection: { anchor: lineAt(view, line).from }, scrollIntoView: true });
    view?.focus();
  };
  const [fault] = faults;
  const line = fault?.line;
  return (
    <section class="markdown panel" aria-label="Markdown">
      <div class="code-box" ref={host} />
      <div class="editor-foot cluster minor">
        <p aria-live="polite" class={fault && "fault"}>
          {line ? <Link onClick={() => goTo(line)}>Line {line}</Link> : null} {fault?.message ?? summary}
          {faults.length > 1 && ` (and ${faults.length - 1} more, underlined)`}
        </p>
        {children}
      </div>
    </section>
  );
}
