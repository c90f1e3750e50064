import { type ComponentChildren, createPortal } from "preact";
import { inputKey, type Shortcuts, useShortcuts } from "../lesson/keys";
import { Setup } from "../lesson/Setup";
import { Story } from "../lesson/Story";
import { UpNext } from "../lesson/UpNext";
import type { Sheets } from "../lesson/useSheets";
import { Notice, Status } from "../live/Status";
import { Inputs } from "../stage/Inputs";
import { Sql } from "../stage/Sql";
import { Stage } from "../stage/Stage";
import { element } from "../ui/element";
import { usePreference } from "../ui/hooks";
import { Menu, MenuItem } from "../ui/Menu";
import type { Watched } from "./watched";

interface Props {
  watched: Watched;
  sheets: Sheets;
  /** The sessions that this learner may act in. */
  own: string[];
  shortcuts: Shortcuts;
  /** The dock. */
  children: ComponentChildren;
}

/** The lesson screen for a run whose history is not the reader's to change. */
export function SharedScreen({ watched, sheets, own, shortcuts, children }: Props) {
  const { view, lesson, run, cast, progress, worker } = watched;
  const [isRaw, setRaw] = usePreference("raw", false);
  const [hasShortcuts] = usePreference("shortcuts", true);
  const ownCast = cast.filter(({ name }) => own.includes(name));
  const inputKeys = ownCast.map(({ lane }) => [inputKey(cast, lane), () => sheets.openInput(lane)]);
  useShortcuts({ ...shortcuts, l: sheets.openLocks, ...Object.fromEntries(inputKeys) }, hasShortcuts, sheets.leave);
  const send = (session: string, sql: string) => view.act({ op: "send", session, sql, queue: true });

  const tools = (
    <>
      <Status view={view} />
      <MenuItem class="narrow" onClick={sheets.openLocks}>
        Locks
      </MenuItem>
      <Menu>
        {own.length > 0 && <MenuItem onClick={view.startOver}>Start over together</MenuItem>}
        <MenuItem aria-pressed={isRaw} onClick={() => setRaw(!isRaw)}>
          psql output
        </MenuItem>
      </Menu>
    </>
  );
  return (
    <div class="lesson" ref={sheets.screen} data-sessions={cast.length} data-sheet={sheets.sheet}>
      {createPortal(tools, element("toolbar"))}
      <Story lesson={lesson} progress={progress} cast={cast}>
        {worker && (
          <div class="solution">
            <Sql sql={worker} />
          </div>
        )}
      </Story>
      {children}
      <Stage
        run={run}
        cast={cast}
        isRaw={isRaw}
        ownSessions={own}
        sheet={sheets.sheet}
        onCloseSheet={sheets.leave}
        onCancel={(session) => view.act({ op: "send", session, sql: "\\cancel" })}
        prologue={<Setup lesson={lesson} />}
        upcoming={
          <UpNext
            cast={cast}
            progress={progress}
            total={lesson.steps.length}
            turn={(run.rows.findLast((row) => row.statement)?.statement?.turn ?? 0) + 1}
            ownSessions={own}
            onRun={(session) => view.isBusy || view.act({ op: "step", session })}
          />
        }
      >
        <Notice view={view} />
        {own.length > 0 && (
          <Inputs run={run} cast={ownCast} hint="Type any SQL" onRun={send} onUnqueue={view.unqueue} />
        )}
      </Stage>
    </div>
  );
}
