/**
 * `pair` has a lane on each side of the spine, `lanes` has the spine on the left of them all,
 * and `stream` has one column of cards with badges.
 */
export type Layout = "pair" | "lanes" | "stream";

const narrowestLaneRem = 18.75;

export function layoutFor(sessions: number, widthRem: number): Layout {
  const spineAndMarginsRem = sessions === 2 ? 10 : 4.25 + 1.5 * sessions;
  if ((widthRem - spineAndMarginsRem) / Math.max(sessions, 1) < narrowestLaneRem) return "stream";
  return sessions === 2 ? "pair" : "lanes";
}
