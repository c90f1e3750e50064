// The playground's draft, and where the browser keeps it.

import type { Move, Queued } from "../generated/protocol";
import { type Area, load, save } from "../ui/storage";
import type { Source } from "./reading";
import type { Spec } from "./spec";

/** A draft of another shape gets another key, so that no version misreads or overwrites another's. */
const key = "lockstep.play.v1";
const asideKey = "lockstep.play.aside.v1";

export interface SavedRun extends Source {
  moves: Move[];
  queued?: Queued[];
}

export interface Draft extends Source {
  /** At least two. A scenario's own sessions take the place of the first two. */
  sessions: string[];
  /** By session: what is in its input, and what was entered there, oldest first. */
  typed: [session: string, text: string][];
  history: [session: string, entries: string[]][];
  run?: SavedRun;
  /** What was last pasted or dropped for an import. */
  spec?: Spec;
}

/** Older drafts have `lastRun`, with one of these per row, in place of `run`. */
interface OldMove {
  op?: { session: string; sql?: string };
  overlapped?: boolean;
  resumes?: { session: string; waitedMs: number }[];
}
type Stored = Draft & { lastRun?: Source & { moves: OldMove[] } };

/** How much longer than the first time a timeout in an older draft may take. */
const timeoutSlackMs = 3000;

export const emptyDraft: Draft = { markdown: "", part: 1, sessions: ["A", "B"], typed: [], history: [] };

export function holdsWork({ markdown, typed, run, spec }: Draft): boolean {
  return markdown.trim() !== "" || typed.some(([, text]) => text.trim()) || run !== undefined || spec !== undefined;
}

export function stepCount(run: SavedRun): number {
  return run.moves.filter((move) => !move.within_ms && !move.variant).length;
}

const isText = (value: unknown) => typeof value === "string";
const isSource = ({ markdown, part }: Source) => isText(markdown) && Number.isInteger(part) && part >= 1;
const isSame = (one: Draft, other: Draft) => JSON.stringify(one) === JSON.stringify(other);

/** Throws for some of what is no draft. */
function isDraft(draft: Stored): boolean {
  const { sessions, typed, history, spec } = draft;
  const run = draft.lastRun ?? draft.run;
  return (
    isSource(draft) &&
    sessions.length >= 2 &&
    sessions.every(isText) &&
    typed.every(([, text]) => isText(text)) &&
    history.every(([, entries]) => entries.every(isText)) &&
    (!spec || (isText(spec.name) && isText(spec.text) && Number.isInteger(spec.permutation))) &&
    isText(spec?.setup ?? "") &&
    (!run || (isSource(run) && run.moves.every(Boolean)))
  );
}

function upgrade(old: OldMove[]): Move[] {
  return old.flatMap(({ op, resumes = [] }, index): Move[] => {
    if (op) return [{ session: op.session, sql: op.sql, overlaps: old[index - 1]?.overlapped }];
    return resumes.map(({ session, waitedMs }) => ({ session, sql: "\\wait", within_ms: waitedMs + timeoutSlackMs }));
  });
}

function loadDraft(area: Area, name: string): Draft | undefined {
  const stored = load(area, name, isDraft);
  if (!stored?.lastRun) return stored;
  const { lastRun, ...draft } = stored;
  return { ...draft, run: { ...lastRun, moves: upgrade(lastRun.moves) } };
}

export interface DraftStore {
  load(): Draft | undefined;
  /** Says whether the browser took `next`, which is an edit of `previous`. */
  save(next: Draft, previous: Draft): boolean;
}

/** Work on a link or a lesson is kept apart from one's own draft, for as long as the tab lives. */
export function visitStore(address: string): DraftStore {
  const name = `${key} ${address}`;
  return { load: () => loadDraft("sessionStorage", name), save: (next) => save("sessionStorage", name, next) };
}

/**
 * Each tab has its own copy of the draft, and a new tab starts from the one that was edited last.
 * A draft that another tab's edit displaces is set aside, so that it outlasts its tab.
 */
export const ownStore: DraftStore = {
  load: () => loadDraft("sessionStorage", key) ?? loadDraft("localStorage", key),
  save(next, previous) {
    save("sessionStorage", key, next);
    discard(previous);
    const newest = loadDraft("localStorage", key);
    const mayReplace = !newest || isSame(newest, previous) || setAside(newest);
    return mayReplace && save("localStorage", key, next);
  },
};

const loadAside = () => load<Draft[]>("localStorage", asideKey, (drafts) => drafts.every(isDraft)) ?? [];

function setAside(draft: Draft): boolean {
  const drafts = loadAside();
  if (!holdsWork(draft) || drafts.some((other) => isSame(other, draft))) return true;
  return save("localStorage", asideKey, [...drafts, draft]);
}

export function discard(draft: Draft): void {
  const drafts = loadAside();
  const rest = drafts.filter((other) => !isSame(other, draft));
  if (rest.length < drafts.length) save("localStorage", asideKey, rest.length > 0 ? rest : undefined);
}

/** Sets this tab's draft aside if another tab has stored a different one. */
export function keepIfDisplaced(own: Draft): void {
  const newest = loadDraft("localStorage", key);
  if (!newest || isSame(newest, own) || !holdsWork(own)) return;
  save("sessionStorage", key, own);
  setAside(own);
}

/** The stored drafts that differ from this tab's. */
export function otherDrafts(own: Draft): Draft[] {
  const drafts = [...loadAside(), loadDraft("localStorage", key) ?? own];
  const isFirst = (draft: Draft, index: number) => drafts.findIndex((other) => isSame(other, draft)) === index;
  return drafts.filter((draft, index) => isFirst(draft, index) && holdsWork(draft) && !isSame(draft, own));
}

/** Makes another draft this tab's, and sets its own aside. Says whether the browser took both. */
export function switchTo(other: Draft, own: Draft): boolean {
  return setAside(own) && ownStore.save(other, other);
}
