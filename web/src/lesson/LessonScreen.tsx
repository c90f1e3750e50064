import { useLayoutEffect, useState } from "preact/hooks";
import type { AttachableRun } from "../attach/AttachableRun";
import { lanesWithClients } from "../attach/lanes";
import { useAttach } from "../attach/useAttach";
import type { Lesson } from "../generated/lesson";
import { useOnward, usePageOptions, useTypedText } from "../live/context";
import { RunStage } from "../live/RunStage";
import { Toolbar } from "../live/Toolbar";
import { useRun } from "../live/useRun";
import { EveryOrder } from "../orders/EveryOrder";
import { useOrderView } from "../orders/useOrderView";
import { LessonShare } from "../share/LessonShare";
import { Inputs, PlainPrompt } from "../stage/Inputs";
import { Banner } from "../ui/Banner";
import { Button, Link } from "../ui/Button";
import { usePreference } from "../ui/hooks";
import { MenuItem } from "../ui/Menu";
import { Dock } from "./Dock";
import { choiceKeys, inputKeys, KeyHelp, type Shortcuts, useShortcuts } from "./keys";
import { Setup, UnmetNote } from "./Setup";
import { offScriptWords, Story } from "./Story";
import { useSaving } from "./saved";
import { UpNext } from "./UpNext";
import { type Notes, useLesson } from "./useLesson";
import { usePresenter } from "./usePresenter";
import { useSheets } from "./useSheets";

interface Props {
  lesson: Lesson;
  client: AttachableRun;
  /** The tab keeps the run, since no room does. `notes` are what it had kept beside it. */
  savesPlace?: boolean;
  notes?: Notes;
  /** For a page that keeps the notes itself. */
  onNotes?(notes: Notes): void;
}

export function LessonScreen({ lesson, client, savesPlace = false, notes, onNotes }: Props) {
  const state = useLesson(lesson, useRun(client), notes);
  const { view, progress, whatIf } = state;
  const isSaved = useSaving(lesson, view, state.notes, savesPlace);
  useLayoutEffect(() => onNotes?.(state.notes), Object.values(state.notes));
  const attach = useAttach(client);
  const lanes = lanesWithClients(view.run, lesson.sessions, attach.attachment);
  const canRun = view.status !== "recorded";
  const { present } = usePageOptions();
  const onward = useOnward(lesson);
  const hasSteps = lesson.steps.length > 0;
  const keepsPlace = hasSteps && lanes.length <= 2 && !present;
  const typingHint = keepsPlace ? "Type any SQL. The lesson keeps your place." : "Type any SQL";
  const finished = lesson.part < lesson.parts ? `Part ${lesson.part} of ${lesson.parts} finished` : "Lesson finished";

  const [hasShortcuts] = usePreference("shortcuts");
  const [isHelpOpen, setHelpOpen] = useState(false);
  const [areOrdersOpen, setOrdersOpen] = useState(false);
  const { sheet, screen, primary, openInput, openLocks, leave } = useSheets();

  const hasOrders = canRun && lesson.sessions.length > 1 && hasSteps;
  const offersOrders = hasOrders && !!lesson.claims && progress.isFinished && !state.order;
  const openOrders = () => setOrdersOpen(true);
  const returnToLesson = () => {
    primary.current?.focus();
    void state.returnToLesson();
  };
  const wayBack = <Link onClick={returnToLesson}>Return to the lesson</Link>;
  const orderView = useOrderView(
    view,
    lanes,
    state.order,
    [<Link onClick={openOrders}>Back to every order</Link>, wayBack],
    lesson.title,
  );

  const shortcuts: Shortcuts = {
    ArrowRight: state.advance,
    ArrowLeft: state.back,
    l: openLocks,
    "?": () => setHelpOpen(true),
    ...choiceKeys(progress.question, state.setGuess),
    ...(canRun && inputKeys(lanes, lanes, openInput)),
  };
  useShortcuts(shortcuts, hasShortcuts, leave);
  usePresenter(view, state.advance, state.order);

  const firstTools = (
    <>
      {hasSteps && (
        <MenuItem class="narrow" onClick={state.togglePlay}>
          {state.isPlaying ? "Pause" : "Play"}
        </MenuItem>
      )}
      <MenuItem onClick={state.startOver}>Start over</MenuItem>
    </>
  );
  return (
    <div class="lesson" ref={screen} data-sessions={lanes.length} data-sheet={sheet}>
      <Toolbar view={view} onLocks={openLocks} first={firstTools}>
        <MenuItem onClick={() => setHelpOpen(true)}>Keys</MenuItem>
        {canRun && attach.menuItem}
        {lesson.id && <LessonShare lesson={lesson} view={view} lanes={lanes} choice={state.order} />}
      </Toolbar>
      <Story lesson={lesson} progress={progress} lanes={lanes}>
        {whatIf && (
          <button type="button" class="link what-if" onClick={whatIf.run}>
            What if {whatIf.session} had gone first?
          </button>
        )}
        {hasOrders && !offersOrders && !state.order && (
          <button type="button" class="link what-if" onClick={openOrders}>
            Try every order
          </button>
        )}
      </Story>
      <Dock
        state={state}
        onward={onward}
        primary={primary}
        finished={finished}
        onOrders={offersOrders ? openOrders : undefined}
      >
        {hasSteps && (
          <Button class="button wide" isOff={!state.isPlaying && !state.canAdvance} onClick={state.togglePlay}>
            {state.isPlaying ? "Pause" : "Play"}
          </Button>
        )}
        {canRun && (
          <Button class="button narrow" onClick={() => openInput(0)}>
            Type SQL
          </Button>
        )}
      </Dock>
      <RunStage
        view={view}
        lanes={lanes}
        steps={progress.upcoming}
        marksTyped={hasSteps}
        sheet={sheet}
        onCloseSheet={leave}
        prologue={<Setup lesson={lesson} />}
        upcoming={<UpNext lanes={lanes} progress={progress} onRun={canRun ? state.runStep : undefined} />}
        {...orderView}
      >
        <UnmetNote lesson={lesson} />
        {!isSaved && <Banner tone="calm" text="This browser would not store your place, so a reload will lose it." />}
        {state.isOffScript && !state.order && canRun && <Banner text={offScriptWords}>{wayBack}</Banner>}
        {attach.banner}
        {(canRun || view.placeInLine) && (
          <Inputs
            view={view}
            prompt={(props) => attach.controlsFor(props.lane) ?? <PlainPrompt {...props} useText={useTypedText} />}
            lanes={lanes}
            hint={canRun ? typingHint : "SQL runs once you are live"}
          />
        )}
      </RunStage>
      <EveryOrder
        source={{ scenario: lesson.id, part: lesson.part }}
        lanes={lanes}
        isOpen={areOrdersOpen}
        onClose={() => setOrdersOpen(false)}
        onChoose={(choice) => {
          state.replayOrder(choice);
          // The button that opened the picture goes while an order is on show.
          primary.current?.focus();
        }}
      />
      {attach.dialog}
      {isHelpOpen && <KeyHelp lanes={lanes} onClose={() => setHelpOpen(false)} />}
    </div>
  );
}
