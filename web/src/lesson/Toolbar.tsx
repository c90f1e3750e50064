import { Status } from "../live/Status";
import type { RunView } from "../live/useRun";
import { LessonShare } from "../share/LessonShare";
import { Menu, MenuItem } from "../ui/Menu";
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
  return (
    <>
      <Status view={view} />
      <MenuItem class="narrow" onClick={onLocks}>
        Locks
      </MenuItem>
      <Menu>
        <MenuItem class="narrow" onClick={state.togglePlay}>
          {state.isPlaying ? "Pause" : "Play"}
        </MenuItem>
        <MenuItem onClick={state.startOver}>Start over</MenuItem>
        <MenuItem aria-pressed={isRaw} onClick={() => onRaw(!isRaw)}>
          psql output
        </MenuItem>
        <MenuItem onClick={onHelp}>Keys</MenuItem>
        {view.status !== "recorded" && <LessonShare view={view} />}
      </Menu>
    </>
  );
}
