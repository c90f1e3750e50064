import type { ComponentChildren } from "preact";
import { inputKeys, type Shortcuts, useShortcuts } from "../lesson/keys";
import { opFor, type Upcoming } from "../lesson/progress";
import { Setup } from "../lesson/Setup";
import { offScriptWords, Story } from "../lesson/Story";
import { UpNext } from "../lesson/UpNext";
import type { Sheets } from "../lesson/useSheets";
import { useTypedText } from "../live/context";
import { RunStage } from "../live/RunStage";
import { Toolbar } from "../live/Toolbar";
import { ShareMenu } from "../share/ShareMenu";
import { Inputs } from "../stage/Inputs";
import { Banner } from "../ui/Banner";
import { usePreference } from "../ui/hooks";
import { MenuItem } from "../ui/Menu";
import { Worker } from "./Worker";
import type { Watched } from "./watched";

interface Props {
  watched: Watched;
  sheets: Sheets;
  /** The sessions that this learner may act in. */
  own: string[];
  shortcuts: Shortcuts;
  /** Above the inputs. */
  notices?: ComponentChildren;
  /** The dock. */
  children: ComponentChildren;
}

/** The lesson screen for a run whose history is not the reader's to change. */
export function SharedScreen({ watched, sheets, own, shortcuts, notices, children }: Props) {
  const { view, lesson, lanes, progress, checked } = watched;
  const [hasShortcuts] = usePreference("shortcuts");
  const ownLanes = lanes.filter(({ name }) => own.includes(name));
  const allShortcuts = { ...shortcuts, l: sheets.openLocks, ...inputKeys(lanes, ownLanes, sheets.openInput) };
  useShortcuts(allShortcuts, hasShortcuts, sheets.leave);
  const runStep = (step: Upcoming, isSlow?: boolean) => view.isBusy || view.act(opFor(step, isSlow));
  const startOver = own.length > 0 && <MenuItem onClick={view.startOver}>Start over together</MenuItem>;
  return (
    <div class="lesson" ref={sheets.screen} data-sessions={lanes.length} data-sheet={sheets.sheet}>
      <Toolbar view={view} onLocks={sheets.openLocks} first={startOver}>
        <ShareMenu items={{}} picture={{ title: lesson.title, run: view.run, lanes }} />
      </Toolbar>
      <Story lesson={lesson} progress={progress} lanes={lanes}>
        {checked && <Worker {...checked} />}
      </Story>
      {children}
      <RunStage
        view={view}
        lanes={lanes}
        steps={progress.upcoming}
        ownSessions={own}
        sheet={sheets.sheet}
        onCloseSheet={sheets.leave}
        onSelect={undefined}
        prologue={<Setup lesson={lesson} variant={view.run.variant} />}
        upcoming={<UpNext lanes={lanes} progress={progress} ownSessions={own} onRun={runStep} />}
      >
        {!progress.isOnScript && lesson.steps.length > 0 && !checked && <Banner text={offScriptWords} />}
        {notices}
        {own.length > 0 && <Inputs view={view} useText={useTypedText} lanes={ownLanes} />}
      </RunStage>
    </div>
  );
}
