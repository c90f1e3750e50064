import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { RunView } from "../live/useRun";
import { sessionIn, snapshotOf } from "../run/state";
import { IconButton, Link } from "../ui/Button";
import type { TextState } from "../ui/hooks";
import type { Lane } from "./lanes";
import { canSlow } from "./Pauses";

export interface PromptProps {
  lane: Lane;
  hint: string;
  /** Says whether the server took the text. `isSlow` runs it in slow motion. */
  onRun(sql: string, isSlow?: boolean): Promise<boolean>;
}

interface Props {
  view: RunView;
  lanes: Lane[];
  /** The placeholder of a session that is free. */
  hint?: string;
  /** Holds what is typed, under a name. By default a reload loses it. */
  useText?(name: string): TextState;
  /** Replaces the plain text box. */
  prompt?(props: PromptProps): ComponentChildren;
}

/** A box per session to type SQL into, under whatever is queued for it. */
export function Inputs({
  view,
  lanes,
  hint = "Type any SQL",
  useText = () => useState(""),
  prompt = (props) => <PlainPrompt {...props} useText={useText} />,
}: Props) {
  return (
    <div class="inputs">
      {lanes.map((lane) => {
        const session = lane.name;
        const state = sessionIn(snapshotOf(view.shown), session)?.state;
        const delay = state === "waiting" ? "wait" : state === "paused" && "paused statement";
        const onRun = (sql: string, isSlow?: boolean) =>
          view.act({ op: "send", session, sql, queue: true, pause: isSlow && canSlow(sql) ? "1" : undefined });
        return (
          <div key={session} class={`input lane-${lane.index}`}>
            <Queue view={view} session={session} />
            {prompt({ lane, hint: delay ? `Runs after the ${delay}` : hint, onRun })}
          </div>
        );
      })}
    </div>
  );
}

export function PlainPrompt({
  lane: { name, initial },
  hint,
  onRun,
  useText,
}: PromptProps & Required<Pick<Props, "useText">>) {
  const [text, setText] = useText(name);
  const [entered, setEntered] = useText(`${name}:history`);
  const history: string[] = JSON.parse(entered || "[]");
  /** How far back the arrows have gone, and what was in the box before. */
  const recalled = useRef({ depth: 0, unsent: "" }).current;

  const submit = async (isSlow?: boolean) => {
    const sql = text.trim();
    if (!sql) return;
    if (history.at(-1) !== sql) setEntered(JSON.stringify([...history, sql]));
    recalled.depth = 0;
    setText("");
    if (!(await onRun(sql, isSlow))) setText((newer) => newer || sql);
  };

  const recall = (by: 1 | -1) => {
    const depth = recalled.depth + by;
    if (depth < 0 || depth > history.length) return;
    if (recalled.depth === 0) recalled.unsent = text;
    recalled.depth = depth;
    setText(history[history.length - depth] ?? recalled.unsent);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const box = event.currentTarget as HTMLTextAreaElement;
    if (event.isComposing || event.shiftKey) return;
    if (event.key === "Enter") void submit(event.altKey);
    else if (event.key === "ArrowUp" && !text.slice(0, box.selectionStart).includes("\n")) recall(1);
    else if (event.key === "ArrowDown" && !text.slice(box.selectionEnd).includes("\n")) recall(-1);
    else return;
    event.preventDefault();
  };

  return (
    <div class="prompt">
      <b aria-hidden="true">{initial}›</b>
      <textarea
        aria-label={`SQL for session ${name}`}
        placeholder={hint}
        rows={Math.min(text.split("\n").length, 6)}
        value={text}
        spellcheck={false}
        autocapitalize="off"
        autocomplete="off"
        enterkeyhint="send"
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <RunButtons session={name} sql={text.trim()} onRun={submit} />
    </div>
  );
}

/** They are out of the tab order, since Enter and Alt+Enter do the same. */
export function RunButtons({ session, sql, onRun }: { session: string; sql: string; onRun(isSlow?: boolean): void }) {
  if (!sql) return null;
  return (
    <>
      {canSlow(sql) && (
        <Link
          class="slow"
          aria-label={`Run in slow motion in session ${session}`}
          tabIndex={-1}
          onClick={() => onRun(true)}
        >
          Slow motion
        </Link>
      )}
      <IconButton icon="right" label={`Run in session ${session}`} tabIndex={-1} onClick={onRun} />
    </>
  );
}

/** What is queued for one session. */
function Queue({ view, session }: { view: RunView; session: string }) {
  return view.shown.queue
    .filter((entry) => entry.session === session)
    .map(({ id, sql }) => (
      <p class="queued" key={id}>
        <span class="tag">queued</span> <code>{sql}</code>
        <IconButton icon="cross" label={`Remove from ${session}’s queue: ${sql}`} onClick={() => view.unqueue(id)} />
      </p>
    ));
}
