// What the playground keeps across a reload.

import { useRef, useState } from "preact/hooks";
import type { Move } from "../live/replay";
import type { Source } from "./reading";
import type { Spec } from "./spec";

/** A draft of another shape gets another key, so that no version misreads or overwrites another's. */
const key = "lockstep.play.v1";
const maxHistory = 100;
export const maxSessions = 8;
export const sessionName = /^\w{1,63}$/;

export interface Draft extends Source {
  /** At least two. A scenario's own sessions take the place of the first two. */
  sessions: string[];
  /** By session: what is in its input, and what was entered there, oldest first. */
  typed: [session: string, text: string][];
  history: [session: string, entries: string[]][];
  lastRun?: Source & { moves: Move[] };
  /** The isolation spec that was last pasted or dropped. */
  spec?: Spec;
}

export const emptyDraft: Draft = { markdown: "", part: 1, sessions: ["A", "B"], typed: [], history: [] };

/** Where a draft is kept. */
export interface Shelf {
  load(): Draft | undefined;
  /** Says whether the browser took it. */
  save(draft: Draft): boolean;
}

const isText = (value: unknown) => typeof value === "string";
const isSource = ({ markdown, part }: Source) => isText(markdown) && Number.isInteger(part) && part >= 1;

/** Throws for some of what is no draft. */
function isDraft(draft: Draft): boolean {
  const { sessions, typed, history, lastRun, spec } = draft;
  return (
    isSource(draft) &&
    sessions.length >= 2 &&
    sessions.every(isText) &&
    typed.every(([, text]) => isText(text)) &&
    history.every(([, entries]) => entries.every(isText)) &&
    (!spec || (isText(spec.name) && isText(spec.text) && Number.isInteger(spec.permutation))) &&
    (!lastRun || (isSource(lastRun) && Array.isArray(lastRun.moves)))
  );
}

// Even naming `localStorage` throws where the browser forbids it.
function shelf(storage: () => Storage, name: string): Shelf {
  return {
    load() {
      try {
        const draft = JSON.parse(storage().getItem(name) ?? "");
        return isDraft(draft) ? draft : undefined;
      } catch {
        return undefined;
      }
    },
    save(draft) {
      try {
        storage().setItem(name, JSON.stringify(draft));
        return true;
      } catch {
        return false;
      }
    },
  };
}

export const ownShelf = shelf(() => localStorage, key);

/** Work on a link or a lesson is kept apart from one's own draft, for as long as the tab lives. */
export function visitShelf(address: string): Shelf {
  return shelf(() => sessionStorage, `${key} ${address}`);
}

export function entryFor<Value>(entries: [string, Value][], session: string): Value | undefined {
  return entries.find(([name]) => name === session)?.[1];
}

function withEntry<Value>(entries: [string, Value][], session: string, value: Value): [string, Value][] {
  return [...entries.filter(([name]) => name !== session), [session, value]];
}

export function useDraft(from: Shelf, first: Draft) {
  const [draft, setDraft] = useState(first);
  const [isSaved, setSaved] = useState(true);
  const latest = useRef(first);
  const change = (fields: Partial<Draft>) => {
    latest.current = { ...latest.current, ...fields };
    setDraft(latest.current);
    // Only the fields that changed are written, so that typing SQL in one tab leaves another's Markdown alone.
    setSaved(from.save({ ...(isSaved ? (from.load() ?? latest.current) : latest.current), ...fields }));
  };
  return {
    draft,
    /** Newer than `draft` between a change and the next render. */
    latest,
    isSaved,
    change,
    setTyped: (session: string, text: string) => change({ typed: withEntry(latest.current.typed, session, text) }),
    remember(session: string, sql: string) {
      const entries = entryFor(latest.current.history, session) ?? [];
      if (entries.at(-1) === sql) return;
      change({ history: withEntry(latest.current.history, session, [...entries, sql].slice(-maxHistory)) });
    },
  };
}

export type DraftState = ReturnType<typeof useDraft>;
