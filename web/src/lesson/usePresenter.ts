import { useLayoutEffect } from "preact/hooks";
import type { RunView } from "../live/useRun";
import { useVenue } from "../live/venue";
import { useShortcuts } from "./keys";

/** On a presenter's screen, takes a clicker's keys and keeps the projector at the same row. */
export function usePresenter({ isPast, shown }: RunView, forward: () => void, goTo: (rowCount: number) => void): void {
  const { present } = useVenue();
  useShortcuts({ PageDown: forward, PageUp: () => goTo(shown.rows.length - 1) }, present !== undefined, () => {});
  const place = isPast ? shown.rows.length : Number.POSITIVE_INFINITY;
  useLayoutEffect(() => {
    present?.(place);
  }, [place]);
}
