import { useEffect, useRef, useState } from "preact/hooks";
import type { ParsedSpec } from "../generated/httpd";
import { connectionLost, type Fault, Socket } from "../live/socket";
import { count, inLineWords } from "../run/words";
import { Link, Submit } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { useLatest } from "../ui/hooks";
import { siteURL } from "../ui/site";
import { parseOnServer, useAfterTyping } from "./reading";
import { specInFiles } from "./spec";
import type { SpecState } from "./useSpec";

function selectLine(box: HTMLTextAreaElement, line: number): void {
  const lines = box.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  box.focus();
  box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  box.scrollTop = (box.scrollHeight * line) / lines.length - box.clientHeight / 2;
}

const titles = {
  spec: "Open an isolation spec",
  transcript: "Open a psql transcript",
  script: "Open a labelled script",
  log: "Open a server log",
};

/** Takes a text, with a setup and a choice where its kind has them, and has the server make a scenario of it. */
export function SpecDialog({ state }: { state: SpecState }) {
  const { spec, replacesWork, edit, close } = state;
  const latest = useLatest(state);
  const [reading, setReading] = useState<ParsedSpec>({});
  const takeReading = (parsed: ParsedSpec) => {
    setReading(parsed);
    if (parsed.kind && parsed.kind !== latest.current.spec.kind) edit({ kind: parsed.kind });
  };
  useAfterTyping(() => parseOnServer("play/spec", spec.text, spec.kind ?? "text"), takeReading, [spec.text]);
  const { fault: misread, more } = reading;
  const choices = reading.permutations ?? reading.incidents ?? [];
  const choice = Math.max(1, Math.min(spec.permutation || (reading.chosen ?? 1), choices.length));
  const isLog = spec.kind === "log";
  const [attempt, setAttempt] = useState<{ progress?: string; fault?: Fault }>({});
  const box = useRef<HTMLTextAreaElement>(null);
  const socket = useRef<Socket | undefined>(undefined);
  useEffect(
    () => () => {
      socket.current?.close();
      setAttempt({});
    },
    [spec.text, spec.permutation, spec.setup],
  );

  const isRead = reading.kind !== undefined && !misread;
  const isReady = isRead && !attempt.progress;
  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (!isReady) return;
    setAttempt({ progress: "Running it on a fresh server, and writing down what happens…" });
    const opened = new Socket(siteURL("ws/spec"), {
      onFrame(frame) {
        if (frame.type === "in_line") setAttempt({ progress: inLineWords(frame.place) });
        if (frame.type === "refused") setAttempt({ fault: frame });
        if (frame.type === "markdown") {
          latest.current.show(frame.text);
          box.current?.closest("dialog")?.close();
        }
        if (frame.type === "refused" || frame.type === "markdown") opened.close();
      },
      onDrop: () => setAttempt({ fault: { message: connectionLost } }),
    });
    const chosen = isLog ? { incident: choice } : { permutation: choice };
    opened.send({ op: "import", spec: spec.text, name: spec.name, setup: spec.setup, ...chosen });
    socket.current = opened;
  };
  const takeFiles = async ({ files }: HTMLInputElement) => files?.length && edit(await specInFiles([...files]));

  const fault = misread ?? attempt.fault;
  const line = fault?.line;
  const counted = count(choices.length, isLog ? "incident" : "permutation");
  const extent = choices.length > 0 ? `${more ? "These are the first" : "It has"} ${counted}.` : "It is ready to run.";
  return (
    <Dialog title={spec.kind ? titles[spec.kind] : "Open a spec, log or transcript"} onClose={close}>
      <form class="spec" onSubmit={onSubmit}>
        <p class="aside">
          Paste, drop or choose a psql transcript (or a file for each window), a script labelled <code>-- T1</code>, a
          server log or an isolation spec, and it becomes a scenario.
          {isLog && " A log holds real data. It is sent to this Lockstep server, and stays in this browser’s draft."}
        </p>
        <input type="file" multiple aria-label="Files" onChange={(event) => takeFiles(event.currentTarget)} />
        <textarea
          ref={box}
          aria-label={spec.kind === "spec" ? "Spec" : "Text to import"}
          rows={spec.kind === "spec" ? 10 : 7}
          spellcheck={false}
          value={spec.text}
          onInput={(event) => edit({ text: event.currentTarget.value })}
        />
        {spec.kind && spec.kind !== "spec" && (
          <label>
            Setup
            <textarea
              rows={4}
              spellcheck={false}
              placeholder="The tables and rows that the statements need: SQL, or a dropped .sql file"
              value={spec.setup ?? ""}
              onInput={(event) => edit({ setup: event.currentTarget.value })}
            />
          </label>
        )}
        {choices.length > 0 && (
          <label>
            {isLog ? "Incident" : "Permutation"}
            <select value={choice} onChange={(event) => edit({ permutation: Number(event.currentTarget.value) })}>
              {choices.map((steps, index) => (
                <option value={index + 1}>
                  {index + 1}. {steps}
                </option>
              ))}
            </select>
          </label>
        )}
        <div class="spec-foot cluster">
          <p role="status" class={fault && "fault"}>
            {line ? <Link onClick={() => box.current && selectLine(box.current, line)}>Line {line}</Link> : null}{" "}
            {fault?.message ?? attempt.progress ?? (isRead && extent)}
          </p>
          <Submit isOff={!isReady}>{replacesWork ? "Replace my Markdown" : "Open as a scenario"}</Submit>
        </div>
      </form>
    </Dialog>
  );
}
