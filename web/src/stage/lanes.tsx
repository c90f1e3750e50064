// Each session has a lane. Its letter, shape and position tell it apart, and colour only helps.

import type { ComponentChildren } from "preact";
import { cardsOf, type Run } from "../run/state";

export const maxSessions = 8;

export interface Lane {
  name: string;
  label?: string;
  index: number;
  /** One or two characters, unique among the lanes. */
  initial: string;
}

/** The `declared` sessions in their order, then any others as the run meets them. */
export function lanesOf(run: Run, declared: { name: string; label?: string }[] = []): Lane[] {
  const names = [...new Set([...declared.map(({ name }) => name), ...cardsOf(run).map((card) => card.session)])];
  const initials = names.map((name) =>
    name.length <= 2 ? name : name.charAt(0).toUpperCase() + (/\d$/.exec(name) ?? ""),
  );
  const areUnique = new Set(initials).size === names.length;
  return names.map((name, index) => ({
    name,
    index,
    label: declared[index]?.label,
    initial: ((areUnique || /^[A-Z]$/.test(name)) && initials[index]) || String(index + 1),
  }));
}

/** -1 for a name that is no session, such as a prepared transaction. */
export function laneOf(lanes: Lane[], name: string): number {
  return lanes.findIndex((lane) => lane.name === name);
}

export function laneClass(lanes: Lane[], name: string): string {
  return `lane-${laneOf(lanes, name)}`;
}

/** A reader has every session, unless they share the run. */
export function isOwn(name: string, ownSessions: string[] | undefined): boolean {
  return ownSessions?.includes(name) ?? true;
}

/** Decoration: whatever holds a badge also names the session in text. */
export function Badge({ lanes, name }: { lanes: Lane[]; name: string }) {
  // A server connection that has no client goes by its number.
  const initial = lanes[laneOf(lanes, name)]?.initial ?? /^server .* (\d+)$/.exec(name)?.[1] ?? "?";
  return (
    <span class={`badge ${laneClass(lanes, name)}${initial.length > 1 ? " two-letters" : ""}`} aria-hidden="true">
      {initial}
    </span>
  );
}

/** A badge and what is said of its session, whose name shows unless the badge already spells it. */
export function Named({ lanes, name, children }: { lanes: Lane[]; name: string; children: ComponentChildren }) {
  return (
    <>
      <Badge lanes={lanes} name={name} />
      <span>
        <span class={lanes[laneOf(lanes, name)]?.initial === name ? "sr" : undefined}>{name} </span>
        {children}{" "}
      </span>
    </>
  );
}
