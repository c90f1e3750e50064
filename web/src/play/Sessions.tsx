import { useState } from "preact/hooks";
import { maxSessions } from "../stage/lanes";
import { FormFault } from "../ui/Banner";
import { Link, Submit } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import type { PlaygroundState } from "./usePlayground";

export function SessionTools({ play }: { play: PlaygroundState }) {
  const [isNaming, setNaming] = useState(false);
  const { sessions } = play.drafting.draft;
  const isFull = play.lanes.length >= maxSessions;
  const add = () => {
    const taken = [...play.lanes.map(({ name }) => name), ...sessions.slice(2)];
    const name = [..."ABCDEFGHIJKLMNOP"].find((letter) => !taken.includes(letter));
    if (name && !isFull) play.drafting.change({ sessions: [...sessions, name] });
  };
  return (
    <div class="session-tools">
      <button type="button" onClick={() => setNaming(true)}>
        Name sessions
      </button>
      <button type="button" aria-disabled={isFull} onClick={add}>
        {!isFull && <Icon name="plus" />}
        {isFull ? `${maxSessions} sessions at most` : "Add session"}
      </button>
      {isNaming && <Naming play={play} onClose={() => setNaming(false)} />}
    </div>
  );
}

function faultIn(names: string[]): string | undefined {
  if (!names.every((name) => /^\w{1,63}$/.test(name))) return "A name is 1 to 63 letters, digits and _.";
  return new Set(names).size < names.length ? "Each session needs a name of its own." : undefined;
}

function Naming({ play, onClose }: { play: PlaygroundState; onClose(): void }) {
  const { draft, change } = play.drafting;
  const [rows, setRows] = useState(() => [...new Set(play.own)].map((old) => ({ old, name: old })));
  const [fault, setFault] = useState<string>();
  const fixed = play.lanes.map(({ name }) => name).filter((name) => !play.own.includes(name));
  const hasScenario = play.ofRun.lesson !== undefined;

  const save = (event: SubmitEvent) => {
    event.preventDefault();
    const names = rows.map(({ name }) => name);
    const found = faultIn([...fixed, ...names]);
    if (found) return setFault(found);
    const newNames = new Map(rows.filter(({ old, name }) => old !== name).map(({ old, name }) => [old, name]));
    const moved = <Value,>(entries: [string, Value][]) =>
      entries
        .filter(([name]) => newNames.has(name) || ![...newNames.values()].includes(name))
        .map(([name, value]): [string, Value] => [newNames.get(name) ?? name, value]);
    change({
      sessions: [...draft.sessions.slice(0, hasScenario ? 2 : 0), ...names],
      typed: moved(draft.typed),
      history: moved(draft.history),
    });
    play.rename(newNames);
    (event.currentTarget as HTMLElement).closest("dialog")?.close();
  };

  return (
    <Dialog title="Name sessions" onClose={onClose}>
      <form class="naming" onSubmit={save}>
        {rows.map((row, index) => (
          <div key={row.old}>
            <input
              aria-label={`Name of session ${row.old}`}
              value={row.name}
              spellcheck={false}
              autocapitalize="off"
              onInput={(event) => setRows(rows.with(index, { ...row, name: event.currentTarget.value.trim() }))}
            />
            {(hasScenario || rows.length > 2) && !play.used.includes(row.old) && (
              <Link onClick={() => setRows(rows.toSpliced(index, 1))}>
                Remove<span class="sr"> session {row.old}</span>
              </Link>
            )}
          </div>
        ))}
        <p class="aside">
          {hasScenario && "The scenario’s own sessions are named in its Markdown. "}
          {rows.some(({ old }) => play.used.includes(old)) &&
            "Renaming a session that has run something replays the run on a fresh server."}
        </p>
        <FormFault text={fault} />
        <Submit>Save</Submit>
      </form>
    </Dialog>
  );
}
