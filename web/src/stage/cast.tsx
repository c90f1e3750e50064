// Who is on stage. A session is a letter, a shape and a position first, and a colour last.

import type { ComponentChildren } from "preact";
import { cardsOf, type Run } from "../run/state";

export interface Member {
  name: string;
  label?: string;
  lane: number;
  /** One or two characters, unique in the cast. */
  initial: string;
}

export type Cast = Member[];

/** The `declared` sessions in their order, then any others as the run meets them. */
export function castOf(run: Run, declared: { name: string; label?: string }[] = []): Cast {
  const names = [...new Set([...declared.map(({ name }) => name), ...cardsOf(run).map((card) => card.session)])];
  const initials = names.map((name) =>
    name.length <= 2 ? name : name.charAt(0).toUpperCase() + (/\d$/.exec(name) ?? ""),
  );
  const areUnique = new Set(initials).size === names.length;
  return names.map((name, lane) => ({
    name,
    lane,
    label: declared[lane]?.label,
    initial: (areUnique && initials[lane]) || String(lane + 1),
  }));
}

/** -1 for a name that is no session, such as a prepared transaction. */
export function laneOf(cast: Cast, name: string): number {
  return cast.findIndex((member) => member.name === name);
}

export function laneClass(cast: Cast, name: string): string {
  return `lane-${laneOf(cast, name)}`;
}

/** A reader has every session, unless they share the run. */
export function isOwn(name: string, ownSessions: string[] | undefined): boolean {
  return ownSessions?.includes(name) ?? true;
}

/** Decoration: whatever holds a badge also names the session in text. */
export function Badge({ cast, name }: { cast: Cast; name: string }) {
  const initial = cast[laneOf(cast, name)]?.initial ?? "?";
  return (
    <span class={`badge ${laneClass(cast, name)}${initial.length > 1 ? " two-letters" : ""}`} aria-hidden="true">
      {initial}
    </span>
  );
}

/** A badge and what is said of its session, whose name shows unless the badge already spells it. */
export function Named({ cast, name, children }: { cast: Cast; name: string; children: ComponentChildren }) {
  return (
    <>
      <Badge cast={cast} name={name} />
      <span>
        <span class={cast[laneOf(cast, name)]?.initial === name ? "sr" : undefined}>{name} </span>
        {children}{" "}
      </span>
    </>
  );
}
