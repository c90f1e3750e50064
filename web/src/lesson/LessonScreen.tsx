import { createPortal } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Controller } from "../live/controller";
import { Notice } from "../live/Status";
import { useRun } from "../live/useRun";
import { EveryOrder } from "../orders/EveryOrder";
import { OrderBanner } from "../orders/OrderBanner";
import { castOf } from "../stage/cast";
import { Inputs } from "../stage/Inputs";
import { Sql } from "../stage/Sql";
import { type Sheet, Stage } from "../stage/Stage";
import { usePreference } from "../ui/hooks";
import { Dock } from "./Dock";
import { inputKey, KeyHelp, type Shortcuts, useShortcuts } from "./keys";
import type { Lesson } from "./model";
import { Story } from "./Story";
import { Toolbar } from "./Toolbar";
import { UpNext } from "./UpNext";
import { useLesson } from "./useLesson";

interface Props {
  lesson: Lesson;
  controller: Controller;
  /** The element in the top bar that takes the tools. */
  toolbar: HTMLElement;
}

export function LessonScreen({ lesson, controller, toolbar }: Props) {
  const view = useRun(controller);
  const state = useLesson(lesson, view);
  const { shown, isPast, status } = view;
  const { progress, whatIf } = state;
  const cast = castOf(view.run, lesson.sessions);
  const canRun = status !== "recorded";
  const typingHint = cast.length > 2 ? "Type any SQL" : "Type any SQL. The lesson keeps your place.";
  const lastTurn = shown.rows.findLast((row) => row.statement)?.statement?.turn ?? 0;

  const [isRaw, setRaw] = usePreference("raw", false);
  const [hasShortcuts, setShortcuts] = usePreference("shortcuts", true);
  const [isHelpOpen, setHelpOpen] = useState(false);
  const [areOrdersOpen, setOrdersOpen] = useState(false);
  const [opened, setOpened] = useState<{ sheet: Sheet; focus: string }>();
  const screen = useRef<HTMLDivElement>(null);
  const primary = useRef<HTMLButtonElement>(null);

  // Focus moves after rendering, because on a phone its target is hidden until then.
  const hasOpened = useRef(false);
  useLayoutEffect(() => {
    if (opened) screen.current?.querySelector<HTMLElement>(opened.focus)?.focus();
    else if (hasOpened.current) primary.current?.focus();
    hasOpened.current = opened !== undefined;
  }, [opened]);
  const openInput = (lane: number) => setOpened({ sheet: "inputs", focus: `.input.lane-${lane} textarea` });
  const openLocks = () => setOpened({ sheet: "locks", focus: ".locks" });
  const leave = () => {
    setOpened(undefined);
    if (document.activeElement?.matches("input, textarea")) primary.current?.focus();
  };

  const hasOrders = canRun && lesson.sessions.length > 1;
  const urgesOrders = hasOrders && !!lesson.claims && progress.isFinished && !state.order;
  const openOrders = () => setOrdersOpen(true);
  const returnToLesson = () => {
    primary.current?.focus();
    void state.returnToLesson();
  };

  const shortcuts: Shortcuts = {
    ArrowRight: state.advance,
    ArrowLeft: () => state.goTo(shown.rows.length - 1),
    l: openLocks,
    "?": () => setHelpOpen(true),
  };
  for (const choice of progress.question?.choices.keys() ?? []) shortcuts[choice + 1] = () => state.setGuess(choice);
  for (const { lane } of canRun ? cast : []) shortcuts[inputKey(cast, lane)] = () => openInput(lane);
  useShortcuts(shortcuts, hasShortcuts, leave);

  return (
    <div class="lesson" ref={screen} data-sessions={cast.length} data-sheet={opened?.sheet}>
      {createPortal(
        <Toolbar
          view={view}
          state={state}
          isRaw={isRaw}
          onRaw={setRaw}
          onLocks={openLocks}
          onHelp={() => setHelpOpen(true)}
        />,
        toolbar,
      )}
      <Story lesson={lesson} progress={progress} cast={cast}>
        {whatIf && (
          <button type="button" class="link what-if" onClick={whatIf.run}>
            What if {whatIf.session} had gone first?
          </button>
        )}
        {hasOrders && !urgesOrders && !state.order && (
          <button type="button" class="link what-if" onClick={openOrders}>
            Try every order
          </button>
        )}
      </Story>
      <Dock
        lesson={lesson}
        view={view}
        state={state}
        primary={primary}
        onType={canRun ? () => openInput(0) : undefined}
        onOrders={urgesOrders ? openOrders : undefined}
      />
      <Stage
        run={shown}
        cast={cast}
        isRaw={isRaw}
        marksTyped
        nowLabel={isPast && canRun ? "Then" : "Now"}
        sheet={opened?.sheet}
        onCloseSheet={leave}
        onSelect={state.goTo}
        onCancel={status === "live" && !isPast ? state.cancel : undefined}
        onJumpToNow={isPast && canRun ? () => state.goTo(Number.POSITIVE_INFINITY) : undefined}
        prologue={
          lesson.setup && (
            <details class="setup">
              <summary>Setup</summary>
              <Sql sql={lesson.setup} />
            </details>
          )
        }
        upcoming={
          <UpNext
            cast={cast}
            progress={progress}
            total={lesson.steps.length}
            turn={lastTurn + 1}
            onRun={canRun ? state.runStep : undefined}
          />
        }
      >
        <Notice view={view} />
        {isPast && canRun && (
          <div class="banner">
            <p>Looking back. Running anything from here starts a new history on a fresh server.</p>
            <button type="button" class="link" onClick={() => view.replay(shown.rows.length)}>
              Continue from here
            </button>
          </div>
        )}
        {state.order && (
          <OrderBanner choice={state.order} onPicture={openOrders}>
            <button type="button" class="link" onClick={returnToLesson}>
              Return to the lesson
            </button>
          </OrderBanner>
        )}
        {state.isOffScript && !state.order && canRun && (
          <div class="banner">
            <p>Off script: the story may not match your run.</p>
            <button type="button" class="link" onClick={returnToLesson}>
              Return to the lesson
            </button>
          </div>
        )}
        {(canRun || view.placeInLine) && (
          <Inputs
            run={shown}
            cast={cast}
            hint={canRun ? typingHint : "SQL runs once you are live"}
            onRun={state.type}
            onUnqueue={view.unqueue}
          />
        )}
      </Stage>
      <EveryOrder
        source={{ scenario: lesson.id, part: lesson.part }}
        cast={cast}
        isOpen={areOrdersOpen}
        onClose={() => setOrdersOpen(false)}
        onChoose={(_, choice) => {
          state.replayOrder(choice);
          // The button that opened the picture goes while an order is on show.
          primary.current?.focus();
        }}
      />
      {isHelpOpen && (
        <KeyHelp cast={cast} areOn={hasShortcuts} onToggle={setShortcuts} onClose={() => setHelpOpen(false)} />
      )}
    </div>
  );
}
