import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Run } from "../run/state";
import { useResize } from "../ui/hooks";

type Box = RefObject<HTMLElement | null>;

/** How near, in pixels, still counts as being there. */
const slack = 48;
const margin = 4;

/** As far down as the timeline goes without cutting off the start of the step that ran last. */
function topForNow(box: HTMLElement): number {
  const bottom = box.scrollHeight - box.clientHeight;
  const last = box.querySelector(".timeline > li:last-child");
  if (!last) return bottom;
  return Math.min(bottom, box.scrollTop + last.getBoundingClientRect().top - box.getBoundingClientRect().top - margin);
}

/** Keeps the latest step in view, unless the reader has scrolled back. Each new run is followed afresh. */
export function useFollowing(scroller: Box, content: Box, run: Run) {
  const following = useRef({ isOn: true, top: 0, height: 0 }).current;
  const [isAway, setAway] = useState(false);
  const note = (box: HTMLElement) => Object.assign(following, { top: box.scrollTop, height: box.scrollHeight });
  const follow = () => {
    const box = scroller.current;
    if (!box) return;
    if (following.isOn) box.scrollTop = topForNow(box);
    note(box);
  };
  const resume = () => {
    following.isOn = true;
    setAway(false);
    follow();
  };
  const onScroll = () => {
    const box = scroller.current;
    if (!box) return;
    // Rows that come or go move it too, so only a move upwards with the same rows is the reader leaving.
    if (topForNow(box) - box.scrollTop < slack) following.isOn = true;
    else if (box.scrollTop < following.top && box.scrollHeight === following.height) following.isOn = false;
    note(box);
    setAway(!following.isOn);
  };
  useResize([scroller, content], follow, [run.rows.length]);
  useLayoutEffect(resume, [run.ready]);
  return { isAway, onScroll, resume };
}
