import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { locksIn, turnsThatTook } from "../run/locks";
import { snapshotOf } from "../run/state";
import { announce } from "../run/words";
import { useWidth } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Scroller } from "../ui/Scroller";
import { Heads } from "./Heads";
import { LockStrip } from "./LockStrip";
import { layoutFor } from "./layout";
import { Legend } from "./Spine";
import { Timeline, type TimelineProps } from "./Timeline";
import { useFit } from "./useFit";
import { useFollowing } from "./useFollowing";

/** On a phone the inputs and the lock strip show only when opened. */
export type Sheet = "inputs" | "locks";

export interface StageProps extends Omit<TimelineProps, "layout" | "highlightedTurns"> {
  /** Above the heads. */
  heading?: ComponentChildren;
  /** A line to a card, so that a whole order is seen at once. */
  isCompact?: boolean;
  /** After the prologue: what the rows leave out. */
  summary?: ComponentChildren;
  /** Above the first row. */
  prologue?: ComponentChildren;
  /** Under the Now line. */
  upcoming?: ComponentChildren;
  /** Between the timeline and the lock strip: notices and inputs. */
  children?: ComponentChildren;
  sheet?: Sheet;
  onCloseSheet?(): void;
  /** Given while the run on show is an earlier part of a longer one. */
  onJumpToNow?(): void;
}

/** Heads, timeline and lock strip, laid out for the width that they are given. */
export function Stage(props: StageProps) {
  const { heading, isCompact, summary, prologue, upcoming, children, sheet, onCloseSheet, onJumpToNow, ...timeline } =
    props;
  const { run, lanes, onCancel } = timeline;
  const stage = useRef<HTMLElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const remPx = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
  const widthRem = useWidth(stage) / remPx;
  const layout = isCompact ? "stream" : layoutFor(lanes.length, widthRem);
  useFit(scroller, isCompact);
  const [focusedLockId, setFocusedLockId] = useState<string>();
  const focusedLock = locksIn(snapshotOf(run)).find((lock) => lock.id === focusedLockId);

  const { isAway, onScroll, resume } = useFollowing(scroller, content, run);
  const jumpToNow = () => {
    resume();
    onJumpToNow?.();
  };

  return (
    <section
      class={`stage ${layout}${isCompact ? " compact" : ""}`}
      ref={stage}
      style={{ "--lanes": lanes.length }}
      data-sheet={sheet}
      aria-label="Sessions"
    >
      <h2 class="sr">Sessions</h2>
      {heading}
      <Heads run={run} lanes={lanes} ownSessions={timeline.ownSessions} onCancel={onCancel} />
      <div class="viewport">
        <Scroller label="Timeline" boxRef={scroller} onScroll={onScroll}>
          <div class="time" ref={content}>
            {prologue}
            {summary}
            <Timeline {...timeline} layout={layout} highlightedTurns={focusedLock && turnsThatTook(run, focusedLock)} />
            {upcoming}
            {run.rows.length === 0 && <Legend />}
          </div>
        </Scroller>
        {(isAway || onJumpToNow) && (
          <button type="button" class="jump" onClick={jumpToNow}>
            Jump to now <Icon name="right" />
          </button>
        )}
      </div>
      {sheet && (
        <button type="button" class="close-sheet narrow" onClick={onCloseSheet}>
          Done
        </button>
      )}
      {children}
      <LockStrip run={run} lanes={lanes} onFocusLock={setFocusedLockId} />
      <p class="sr" role="status">
        {announce(run)}
      </p>
    </section>
  );
}
