import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { type Extension, Prec } from "@codemirror/state";
import { type EditorView, keymap } from "@codemirror/view";

const functions = {
  pg_advisory_lock: "wait for a key; keep it until unlocked",
  pg_advisory_lock_shared: "wait for a shared hold on a key",
  pg_advisory_xact_lock: "wait for a key; keep it for the transaction",
  pg_advisory_xact_lock_shared: "wait for a shared hold, for the transaction",
  pg_try_advisory_lock: "take a key now, or give false",
  pg_try_advisory_lock_shared: "take a shared hold now, or give false",
  pg_try_advisory_xact_lock: "try a key, for the transaction",
  pg_try_advisory_xact_lock_shared: "try a shared hold, for the transaction",
  pg_advisory_unlock: "release one hold on a key",
  pg_advisory_unlock_shared: "release one shared hold",
  pg_advisory_unlock_all: "release every session-level key",
  pg_blocking_pids: "who blocks a process",
  pg_backend_pid: "this session’s process id",
  pg_cancel_backend: "cancel a process’s query",
  pg_terminate_backend: "end a process’s session",
  pg_current_xact_id: "this transaction’s id",
  pg_current_snapshot: "which transactions are visible",
  pg_is_in_recovery: "whether this server is a standby",
  pg_sleep: "do nothing for some seconds",
};

const names = {
  pg_locks: "every lock held or wanted",
  pg_stat_activity: "what each session is doing",
  lock_timeout: "give up waiting for a lock",
  statement_timeout: "give up on a statement",
  idle_in_transaction_session_timeout: "end a forgotten transaction",
};

/** What may follow `lockstep` on a fence. */
const blocks: Completion[] = Object.entries({
  setup: "SQL that runs first",
  always: "a query that is true after every order",
  never: "outcomes that no order may have",
  sometimes: "a query or outcomes, true of some order",
  worker: "a script that each of the workers runs",
  starter: "a challenge’s worker",
  solution: "a worker that passes",
  variant: "more data that a challenge must pass",
}).map(([label, detail]) => ({ label, detail }));

const replication: Completion[] = [
  { label: "hold", detail: "keep the primary’s changes from the standby" },
  { label: "resume", detail: "send them again" },
];

function call(label: string, detail: string): Completion {
  const takesNothing = /_all$|_pid$|_recovery$|_current_/.test(label);
  const apply = (view: EditorView, _: Completion, from: number, to: number) => {
    const insert = view.state.sliceDoc(to, to + 1) === "(" ? label : `${label}()`;
    const anchor = from + label.length + (takesNothing ? 2 : 1);
    view.dispatch({ changes: { from, to, insert }, selection: { anchor }, userEvent: "input.complete" });
  };
  return { label, detail, apply };
}

const words: Completion[] = [
  ...Object.entries(functions).map(([label, detail]) => call(label, detail)),
  ...Object.entries(names).map(([label, detail]) => ({ label, detail })),
];

export interface Vocabulary {
  /** The text of `\?`: on each line a usage, then spaces, then what it does. */
  commands: string;
  tables: string[];
}

function suggest(context: CompletionContext, { commands, tables }: Vocabulary) {
  const typed = context.matchBefore(/\\[a-z?+]*|\w*/);
  if (!typed) return null;
  const start = typed.text.toLowerCase();
  if (context.matchBefore(/(```|~~~).*lockstep[ -]\w*/)) {
    return { from: typed.from, options: blocks.filter(({ label }) => label.startsWith(start)) };
  }
  if (context.matchBefore(/\\replication +\w*/)) {
    return { from: typed.from, options: replication.filter(({ label }) => label.startsWith(start)) };
  }
  const isCommand = start.startsWith("\\");
  if (!isCommand && start.length < 3 && !context.explicit) return null;
  const options = isCommand
    ? commands.split("\n").map((line) => ({ label: line.split(" ")[0] ?? "", detail: line.split(/ {2,}/)[1] }))
    : [...words, ...tables.map((label) => ({ label, detail: "table" }))];
  // A keyword such as LOCK is part of many names, and is no request for them.
  const fits = ({ label }: Completion) =>
    label.startsWith(start) || ((context.explicit || /_|^adv|^try|^xact/.test(start)) && label.includes(start));
  return { from: typed.from, options: options.filter(fits) };
}

/** Tab takes a suggestion. Enter does so only after the arrows chose one, so it never changes what was typed. */
export function completion(vocabulary: () => Vocabulary): Extension {
  const accept = (view: EditorView) =>
    (selectedCompletion(view.state) !== null || moveCompletionSelection(true)(view)) && acceptCompletion(view);
  return [
    autocompletion({
      override: [(context) => suggest(context, vocabulary())],
      selectOnOpen: false,
      interactionDelay: 0,
      aboveCursor: true,
      icons: false,
    }),
    Prec.highest(keymap.of([{ key: "Tab", run: accept }])),
  ];
}
