import type { Move } from "../generated/protocol";
import { Setup } from "../lesson/Setup";
import { UpNext } from "../lesson/UpNext";
import { RunStage } from "../live/RunStage";
import { useOrderView } from "../orders/useOrderView";
import { count } from "../run/words";
import { Inputs, type PromptProps } from "../stage/Inputs";
import type { Sheet } from "../stage/Stage";
import { Banner } from "../ui/Banner";
import { Link } from "../ui/Button";
import { entryFor } from "./draft";
import type { Vocabulary } from "./editor/complete";
import { focusEditor } from "./editor/mount";
import { Prompt } from "./Prompt";
import { hasSameServers } from "./reading";
import { Starters } from "./Starters";
import { stepCount } from "./storage";
import type { OrdersState } from "./useOrders";
import type { PlaygroundState } from "./usePlayground";

interface Props {
  play: PlaygroundState;
  orders: OrdersState;
  vocabulary: Vocabulary;
  sheet?: Sheet;
  onCloseSheet(): void;
}

/** The stage, with the playground's own inputs and offers. */
export function PlayStage({ play, orders, vocabulary, sheet, onCloseSheet }: Props) {
  const { drafting, state, lanes, isStale, savedRun, attach } = play;
  const view = { ...play.view, act: state.view.act };
  const { lesson } = play.ofRun;
  const { typed, history } = drafting.draft;
  const sessions = lanes.map(({ name }) => name);
  const orderView = useOrderView(
    view,
    lanes,
    orders.choice,
    [
      <Link onClick={() => orders.setOpen(true)}>Back to every order</Link>,
      orders.returnToRun && <Link onClick={orders.returnToRun}>Return to my run</Link>,
    ],
    lesson?.title ?? "",
  );

  const runStarter = (moves: Move[], sequel: string) => {
    const [first = ""] = sessions;
    if (!entryFor(typed, first)?.trim()) drafting.setTyped(first, sequel);
    void play.replay(lesson ? play.ofRun : drafting.latest.current, { moves });
    focusEditor(document.querySelector(".input .code-box"));
  };
  const upcoming = () => {
    if (lesson && !isStale && !savedRun)
      return <UpNext lanes={lanes} progress={state.progress} onRun={state.runStep} />;
    if (view.status === "idle" && !savedRun)
      return <Starters sessions={sessions} onStart={runStarter} onConnect={attach.open} />;
    return (
      <div class="row rest">
        <div class="spine" />
      </div>
    );
  };
  const prompt = ({ lane, hint, onRun }: PromptProps) =>
    attach.controlsFor(lane) ?? (
      <Prompt
        lane={lane}
        hint={hint}
        text={entryFor(typed, lane.name) ?? ""}
        history={entryFor(history, lane.name) ?? []}
        vocabulary={vocabulary}
        onChange={(text) => drafting.setTyped(lane.name, text)}
        onRun={(sql, isSlow) => {
          drafting.remember(lane.name, sql);
          return onRun(sql, isSlow);
        }}
      />
    );

  return (
    <RunStage
      view={view}
      lanes={lanes}
      steps={isStale ? undefined : state.progress.upcoming}
      marksTyped={lesson !== undefined}
      scriptName="written"
      sheet={sheet}
      onCloseSheet={onCloseSheet}
      prologue={lesson && <Setup lesson={lesson} variant={view.run.variant} />}
      upcoming={upcoming()}
      {...orderView}
    >
      {savedRun && !view.isBusy && (
        <Banner text={`Your last run had ${count(stepCount(savedRun), "step")}. What you type goes on from there.`}>
          <Link onClick={() => play.replay(savedRun, savedRun)}>Replay it</Link>
          <Link onClick={play.startOver}>Forget it</Link>
        </Banner>
      )}
      {isStale && !orders.choice && play.ofNextStep.lesson && (
        <Banner text="This run is not of the editor’s present text. Running that starts a new one." />
      )}
      {isStale && !view.isBusy && !play.ofNextStep.lesson && !hasSameServers(play.ofRun, play.ofNextStep) && (
        <Banner text="This run has other servers than the editor’s front matter asks for.">
          <Link onClick={play.startOver}>Start a new one</Link>
        </Banner>
      )}
      {attach.banner}
      {orders.canTryRun && (
        <button type="button" class="link try-run minor" aria-disabled={view.isBusy} onClick={orders.tryRun}>
          Try every order of this run
        </button>
      )}
      <Inputs view={view} lanes={lanes} prompt={prompt} />
    </RunStage>
  );
}
