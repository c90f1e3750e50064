import { UpNext } from "../lesson/UpNext";
import { Notice } from "../live/Status";
import { OrderBanner } from "../orders/OrderBanner";
import { sessionIn, worldOf } from "../run/state";
import { count } from "../run/words";
import { Queue } from "../stage/Inputs";
import { Sql } from "../stage/Sql";
import { type Sheet, Stage } from "../stage/Stage";
import { type DraftState, entryFor } from "./draft";
import type { Vocabulary } from "./editor/complete";
import { focusEditor } from "./editor/mount";
import { Prompt } from "./Prompt";
import { Starters } from "./Starters";
import type { OrdersState } from "./useOrders";
import type { PlaygroundState } from "./usePlayground";

interface Props {
  play: PlaygroundState;
  orders: OrdersState;
  drafting: DraftState;
  vocabulary: Vocabulary;
  isRaw: boolean;
  sheet?: Sheet;
  onCloseSheet(): void;
}

function Banner({ text, action, onClick }: { text: string; action: string; onClick(): void }) {
  return (
    <div class="banner">
      <p>{text}</p>
      <button type="button" class="link" onClick={onClick}>
        {action}
      </button>
    </div>
  );
}

/** The stage, with the playground's own inputs and offers. */
export function Lanes({ play, orders, drafting, vocabulary, isRaw, sheet, onCloseSheet }: Props) {
  const { view, state, cast, isStale } = play;
  const { shown, isPast, status } = view;
  const { lesson } = play.staged;
  const { typed, history, lastRun } = drafting.draft;
  const sessions = cast.map(({ name }) => name);
  const lastTurn = shown.rows.findLast((row) => row.statement)?.statement?.turn ?? 0;

  const starters = (
    <Starters
      sessions={sessions}
      onStart={(moves, sequel) => {
        const [first = ""] = sessions;
        if (!entryFor(typed, first)?.trim()) drafting.setTyped(first, sequel);
        void play.replay(play.staged, moves);
        focusEditor(document.querySelector(".input .code-box"));
      }}
    />
  );
  const upNext = lesson && !isStale && (
    <UpNext
      cast={cast}
      progress={state.progress}
      total={lesson.steps.length}
      turn={lastTurn + 1}
      onRun={state.runStep}
    />
  );
  const spine = (
    <div class="row rest">
      <div class="spine" />
    </div>
  );

  return (
    <Stage
      run={shown}
      cast={cast}
      isRaw={isRaw}
      marksTyped={lesson !== undefined}
      scriptName="written"
      nowLabel={isPast ? "Then" : "Now"}
      sheet={sheet}
      onCloseSheet={onCloseSheet}
      onSelect={view.goTo}
      onCancel={status === "live" && !isPast ? state.cancel : undefined}
      onJumpToNow={isPast ? () => view.goTo(Number.POSITIVE_INFINITY) : undefined}
      prologue={
        lesson?.setup && (
          <details class="setup">
            <summary>Setup</summary>
            <Sql sql={lesson.setup} />
          </details>
        )
      }
      upcoming={upNext || (status === "idle" ? starters : spine)}
    >
      <Notice view={view} />
      {status === "idle" && lastRun && (
        <Banner
          text={`Your last run had ${count(lastRun.moves.filter((move) => move.op).length, "step")}.`}
          action="Replay it"
          onClick={() => play.replay(lastRun, lastRun.moves)}
        />
      )}
      {isPast && (
        <Banner
          text="Looking back. Running anything from here starts a new history on a fresh server."
          action="Continue from here"
          onClick={() => view.replay(shown.rows.length)}
        />
      )}
      {orders.choice && (
        <OrderBanner choice={orders.choice} onPicture={() => orders.setOpen(true)}>
          {orders.returnToRun && (
            <button type="button" class="link" onClick={orders.returnToRun}>
              Return to my run
            </button>
          )}
        </OrderBanner>
      )}
      {isStale && !orders.choice && play.steered.lesson && (
        <div class="banner">
          <p>This run is not of the editor’s present text. Running that starts a new one.</p>
        </div>
      )}
      {orders.canTryRun && (
        <button type="button" class="link try-run" aria-disabled={view.isBusy} onClick={orders.tryRun}>
          Try every order of this run
        </button>
      )}
      <div class="inputs">
        {cast.map((member) => {
          const { name } = member;
          return (
            <div key={name} class={`input lane-${member.lane}`}>
              <Queue run={shown} session={name} onUnqueue={view.unqueue} />
              <Prompt
                member={member}
                hint={sessionIn(worldOf(shown), name)?.state === "waiting" ? "Runs after the wait" : "Type any SQL"}
                text={entryFor(typed, name) ?? ""}
                history={entryFor(history, name) ?? []}
                vocabulary={vocabulary}
                onChange={(text) => drafting.setTyped(name, text)}
                onRun={(sql) => {
                  drafting.remember(name, sql);
                  return state.type(name, sql);
                }}
              />
            </div>
          );
        })}
      </div>
    </Stage>
  );
}
