import { useRef } from "preact/hooks";
import { useVenue } from "../live/venue";
import { type Run, sessionIn, worldOf } from "../run/state";
import { useKeptText } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import type { Cast, Member } from "./cast";

interface Props {
  run: Run;
  cast: Cast;
  /** The placeholder of a session that is free. */
  hint: string;
  /** Says whether the server took the text. */
  onRun(session: string, sql: string): Promise<boolean>;
  onUnqueue(id: number): void;
}

/** A box per session to type SQL into, under whatever is queued for it. */
export function Inputs(props: Props) {
  return (
    <div class="inputs">
      {props.cast.map((member) => (
        <Input key={member.name} {...props} member={member} />
      ))}
    </div>
  );
}

function Input({ run, member, hint, onRun, onUnqueue }: Props & { member: Member }) {
  const { name, lane, initial } = member;
  const { draftKey } = useVenue();
  const [text, setText] = useKeptText(draftKey && `${draftKey}:${name}`);
  const history = useRef({ entries: [] as string[], place: 0, draft: "" }).current;
  const state = sessionIn(worldOf(run), name)?.state;

  const submit = async () => {
    const sql = text.trim();
    if (!sql) return;
    if (history.entries.at(-1) !== sql) history.entries.push(sql);
    history.place = history.entries.length;
    setText("");
    if (!(await onRun(name, sql))) setText((newer) => newer || sql);
  };

  const recall = (by: number) => {
    const place = history.place + by;
    if (place < 0 || place > history.entries.length) return;
    if (history.place === history.entries.length) history.draft = text;
    history.place = place;
    setText(history.entries[place] ?? history.draft);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const box = event.currentTarget as HTMLTextAreaElement;
    if (event.isComposing || event.shiftKey) return;
    if (event.key === "Enter") void submit();
    else if (event.key === "ArrowUp" && !text.slice(0, box.selectionStart).includes("\n")) recall(-1);
    else if (event.key === "ArrowDown" && !text.slice(box.selectionEnd).includes("\n")) recall(1);
    else return;
    event.preventDefault();
  };

  return (
    <div class={`input lane-${lane}`}>
      <Queue run={run} session={name} onUnqueue={onUnqueue} />
      <div class="prompt">
        <b aria-hidden="true">{initial}›</b>
        <textarea
          aria-label={`SQL for session ${name}`}
          placeholder={state === "waiting" ? "Runs after the wait" : hint}
          rows={Math.min(text.split("\n").length, 6)}
          value={text}
          spellcheck={false}
          autocapitalize="off"
          autocomplete="off"
          enterkeyhint="send"
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {text.trim() && (
          <button type="button" tabIndex={-1} aria-label={`Run in session ${name}`} onClick={submit}>
            <Icon name="right" />
          </button>
        )}
      </div>
    </div>
  );
}

/** What is queued for one session. */
export function Queue({ run, session, onUnqueue }: Pick<Props, "run" | "onUnqueue"> & { session: string }) {
  return run.queue
    .filter((entry) => entry.session === session)
    .map(({ id, sql }) => (
      <p class="queued" key={id}>
        <span class="tag">queued</span> <code>{sql}</code>
        <button type="button" aria-label={`Remove from ${session}’s queue: ${sql}`} onClick={() => onUnqueue(id)}>
          <Icon name="cross" />
        </button>
      </p>
    ));
}
