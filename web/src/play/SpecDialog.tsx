import { useEffect, useRef, useState } from "preact/hooks";
import { count } from "../run/words";
import { Dialog } from "../ui/Dialog";
import { useLatest } from "./editor/mount";
import type { Fault } from "./reading";
import { importSpec, readSpec, type Spec, type SpecReading, specInFile } from "./spec";

const typingPauseMs = 250;

interface Props {
  spec?: Spec;
  replacesWork: boolean;
  onChange(spec: Spec): void;
  onScenario(markdown: string): void;
  onClose(): void;
}

function useSpecReading(text: string): SpecReading {
  const [reading, setReading] = useState<SpecReading>();
  useEffect(() => {
    let isWanted = true;
    const read = async () => {
      const next = await readSpec(text);
      if (isWanted) setReading(next);
    };
    const timer = setTimeout(read, reading ? typingPauseMs : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [text]);
  return reading ?? {};
}

function selectLine(box: HTMLTextAreaElement, line: number): void {
  const lines = box.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  box.focus();
  box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  box.scrollTop = (box.scrollHeight * line) / lines.length - box.clientHeight / 2;
}

/** Takes an isolation spec and a choice of permutation, and has the server make a scenario of them. */
export function SpecDialog(props: Props) {
  const { spec = { name: "", text: "", permutation: 1 }, replacesWork, onChange, onClose } = props;
  const latest = useLatest(props);
  const { fault: misread, permutations = [], more } = useSpecReading(spec.text);
  const permutation = Math.max(1, Math.min(spec.permutation, permutations.length));
  const [attempt, setAttempt] = useState<{ progress?: string; fault?: Fault }>({});
  const box = useRef<HTMLTextAreaElement>(null);
  const stop = useRef(() => {});
  useEffect(
    () => () => {
      stop.current();
      setAttempt({});
    },
    [spec.text, spec.permutation],
  );

  const isReady = permutations.length > 0 && !attempt.progress;
  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (!isReady) return;
    setAttempt({ progress: "Running it on a fresh server, and writing down what happens…" });
    stop.current = importSpec(
      { ...spec, permutation },
      {
        onPlace: (place) => setAttempt({ progress: `Every server is taken. You are number ${place} in line.` }),
        onFault: (fault) => setAttempt({ fault }),
        onScenario(markdown) {
          latest.current.onScenario(markdown);
          box.current?.closest("dialog")?.close();
        },
      },
    );
  };
  const takeFile = async ({ files }: HTMLInputElement) => files?.[0] && onChange(await specInFile(files[0]));

  const fault = misread ?? attempt.fault;
  const line = fault?.line;
  const extent = `${more ? "These are the first" : "It has"} ${count(permutations.length, "permutation")}.`;
  return (
    <Dialog title="Open an isolation spec" onClose={onClose}>
      <form class="spec" onSubmit={onSubmit}>
        <p class="aside">
          PostgreSQL and its extensions test concurrency with <code>.spec</code> files. Paste, drop or choose one, and a
          permutation of it becomes a scenario.
        </p>
        <input type="file" accept=".spec" aria-label="Spec file" onChange={(event) => takeFile(event.currentTarget)} />
        <textarea
          ref={box}
          aria-label="Spec"
          rows={10}
          spellcheck={false}
          value={spec.text}
          onInput={(event) => onChange({ ...spec, text: event.currentTarget.value })}
        />
        {permutations.length > 0 && (
          <label>
            Permutation
            <select
              value={permutation}
              onChange={(event) => onChange({ ...spec, permutation: Number(event.currentTarget.value) })}
            >
              {permutations.map((steps, index) => (
                <option value={index + 1}>
                  {index + 1}. {steps}
                </option>
              ))}
            </select>
          </label>
        )}
        <div class="spec-foot">
          <p role="status" class={fault && "fault"}>
            {line ? (
              <button type="button" class="link" onClick={() => box.current && selectLine(box.current, line)}>
                Line {line}
              </button>
            ) : null}{" "}
            {fault?.message ?? attempt.progress ?? (permutations.length > 0 && extent)}
          </p>
          <button type="submit" class="button primary" aria-disabled={!isReady}>
            {replacesWork ? "Replace my Markdown" : "Open as a scenario"}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
