import { useRef } from "preact/hooks";
import { Status } from "../live/Status";
import type { RunView } from "../live/useRun";
import type { LessonState } from "./useLesson";

interface Props {
  view: RunView;
  state: LessonState;
  isRaw: boolean;
  onRaw(isRaw: boolean): void;
  onLocks(): void;
  onHelp(): void;
}

/** The right of the top bar. On a phone most of it folds under "More". */
export function Toolbar({ view, state, isRaw, onRaw, onLocks, onHelp }: Props) {
  const menu = useRef<HTMLDivElement>(null);
  const item = (label: string, action: () => void, extra = {}) => (
    <button
      type="button"
      {...extra}
      onClick={() => {
        if (menu.current?.matches(":popover-open")) menu.current.hidePopover();
        action();
      }}
    >
      {label}
    </button>
  );
  return (
    <>
      <Status view={view} />
      {item("Locks", onLocks, { class: "narrow" })}
      <button type="button" class="narrow" popovertarget="more">
        More
      </button>
      <div class="menu" id="more" popover="auto" ref={menu}>
        {item(state.isPlaying ? "Pause" : "Play", state.togglePlay, { class: "narrow" })}
        {item("Start over", state.startOver)}
        {item("psql output", () => onRaw(!isRaw), { "aria-pressed": isRaw })}
        {item("Keys", onHelp)}
      </div>
    </>
  );
}
