// The rails: a hairline is an open transaction, solid holds a lock, dotted waits for one.

import type { ComponentChildren } from "preact";
import { cycleEdges, type Edge, heldBy, missingFrom } from "../run/locks";
import { type Row, sessionIn, type World } from "../run/state";
import { Icon, type IconName } from "../ui/Icon";
import { errorOf } from "./CardView";
import { type Cast, laneClass, laneOf } from "./cast";

function railOf(world: World, name: string, contested: Set<string>): string | undefined {
  const session = sessionIn(world, name);
  if (session?.state === "waiting") return heldBy(world, name).length > 0 ? "waits holding" : "waits";
  if (heldBy(world, name, contested).length > 0) return "holds";
  return session && session.transaction !== "none" ? "open" : undefined;
}

interface RailsProps {
  cast: Cast;
  world: World;
  contested: Set<string>;
  /** The part of the row above its marks, or from them down. */
  part: "above" | "below";
}

export function Rails({ cast, world, contested, part }: RailsProps) {
  return cast.map(({ name, lane }) => {
    const rail = railOf(world, name, contested);
    return rail && <i class={`rail ${rail} ${part} lane-${lane}`} />;
  });
}

interface SpineProps {
  cast: Cast;
  row: Row;
  before: World;
  contested: Set<string>;
  children?: ComponentChildren;
}

export function Spine({ cast, row, before, contested, children }: SpineProps) {
  const edges = row.cards.flatMap((card): Edge[] => [
    ...(card.wait?.blockers.map((blocker): Edge => [card.session, blocker]) ?? []),
    ...cycleEdges(errorOf(card)?.cycle ?? []),
  ]);
  const iconOf = (name: string): IconName | undefined => {
    const cards = row.cards.filter((card) => card.session === name);
    if (cards.at(-1)?.wait) return "pause";
    if (cards.some(errorOf)) return "cross";
    if (missingFrom(heldBy(before, name, contested), heldBy(row.world, name, contested)).length > 0) return "lock";
    return cards.some((card) => card.waitedMs !== undefined) ? "play" : undefined;
  };
  return (
    <div class="spine">
      <div aria-hidden="true">
        <Rails cast={cast} world={before} contested={contested} part="above" />
        <Rails cast={cast} world={row.world} contested={contested} part="below" />
        {edges.map(([waiter, blocker], index) => {
          const [from, to] = [laneOf(cast, waiter), laneOf(cast, blocker)];
          const level = new Set(edges.slice(0, index + 1).map(([name]) => name)).size - 1;
          const style = { "--left": Math.min(from, to), "--span": Math.abs(from - to), "--level": level };
          return to >= 0 && <i class={`arrow ${to < from ? "leftward" : "rightward"} lane-${from}`} style={style} />;
        })}
        {[...new Set(row.cards.map((card) => card.session))].map((name) => {
          const icon = iconOf(name);
          return (
            <i class={`mark ${icon ? `big mark-${icon}` : ""} ${laneClass(cast, name)}`}>
              {icon && <Icon name={icon} />}
            </i>
          );
        })}
      </div>
      {children}
    </div>
  );
}

/** How to read the rails, for a stage on which nothing has run yet. */
export function Legend() {
  return (
    <p class="legend" aria-hidden="true">
      <span class="claim open lane-0">in a transaction</span>
      <span class="claim holds lane-0">holds a lock</span>
      <span class="claim waits lane-1">waits for a lock</span>
    </p>
  );
}
