import { useLayoutEffect, useState } from "preact/hooks";
import type { AttachableRun } from "../attach/AttachableRun";
import { Dock } from "../lesson/Dock";
import { useShortcuts } from "../lesson/keys";
import { offScriptWords, Story } from "../lesson/Story";
import { EveryOrder } from "../orders/EveryOrder";
import { snapshotOf } from "../run/state";
import { count } from "../run/words";
import { Button, Link } from "../ui/Button";
import type { Opened } from "./address";
import { DraftNotes } from "./DraftNotes";
import { useDraft } from "./draft";
import { isBlank, withPooler } from "./frontMatter";
import { MarkdownEditor } from "./MarkdownEditor";
import { PlayStage } from "./PlayStage";
import { PoolerSwitch } from "./PoolerSwitch";
import type { Reading } from "./reading";
import { SessionTools } from "./Sessions";
import { SpecDialog } from "./SpecDialog";
import { exampleScenario } from "./Starters";
import { Tools } from "./Tools";
import { useOrders } from "./useOrders";
import { usePlayground } from "./usePlayground";
import { useSpec } from "./useSpec";

interface Props {
  opened: Opened;
  client: AttachableRun;
  /** The text of `\?`. */
  commands: string;
  whyNoPooler: string;
}

/** What stands beside the sessions, or on a phone in their place. */
const panes = { sessions: "Sessions", markdown: "Markdown", story: "Story" };
type Pane = keyof typeof panes;

const isNarrow = () => getComputedStyle(document.body).getPropertyValue("--is-narrow") !== "";

function summaryOf({ markdown, lesson, worker }: Reading): string {
  if (!lesson) return isBlank(markdown) ? "" : "No scenario yet. Open a block with ```sql lockstep";
  const extent = `${count(lesson.sessions.length, "session")} · ${count(lesson.steps.length, "step")}`;
  return worker === undefined ? extent : `${extent}, with the challenge’s starter`;
}

export function Playground({ opened, client, commands, whyNoPooler }: Props) {
  const drafting = useDraft(opened.store, opened.draft);
  const { draft, change } = drafting;
  const [pane, setPane] = useState<Pane>(isNarrow() && !opened.visiting ? "sessions" : "markdown");
  const play = usePlayground(client, drafting, opened.reading, pane === "story");
  const { view, state, lanes, ofNextStep } = play;
  const { lesson } = ofNextStep;
  const orders = useOrders(play);
  const spec = useSpec(drafting, () => pane === "sessions" && setPane("markdown"));
  const [areLocksOpen, setLocksOpen] = useState(false);
  const vocabulary = { commands, tables: snapshotOf(view.run).tables.map(({ name }) => name) };

  // A fault without a line may be a server that was out of reach, which is worth another try.
  const isBroken = play.reading.fault?.line !== undefined;
  const showSessions = () => isNarrow() && pane === "markdown" && setPane("sessions");
  /** On a phone, what runs must not be hidden behind the editor. */
  const inSight = (action: () => void) => () => {
    if (!isBroken) showSessions();
    action();
  };
  const stepping = { ...state, canAdvance: state.canAdvance && !isBroken, advance: inSight(state.advance) };

  const openLocks = () => {
    showSessions();
    setLocksOpen(true);
  };
  useShortcuts({}, false, () => setLocksOpen(false));
  useLayoutEffect(() => {
    if (!areLocksOpen) return;
    const opener = document.activeElement as HTMLElement | null;
    document.querySelector<HTMLElement>(".locks")?.focus();
    return () => opener?.focus();
  }, [areLocksOpen]);

  const writeRunDown = async () => {
    // The client shows why, if there is no file.
    const file = await view.markdown().catch(() => undefined);
    const before = drafting.latest.current.markdown;
    if (file) change({ markdown: isBlank(before) ? file.text : `${before}\n\n${file.text}` });
  };

  return (
    <div class="playground" data-pane={pane} data-sessions={lanes.length}>
      <Tools play={play} choice={orders.choice} onLocks={openLocks} />
      <div class="play-bar cluster">
        <h1>Playground</h1>
        <div class="pane-switch">
          {Object.entries(panes).map(([name, label]) => (
            <button type="button" aria-pressed={name === pane} onClick={() => setPane(name as Pane)}>
              {label}
            </button>
          ))}
        </div>
        {lesson && lesson.parts > 1 && (
          <select
            aria-label="Part"
            value={Math.min(draft.part, lesson.parts)}
            onChange={(event) => change({ part: Number(event.currentTarget.value) })}
          >
            {Array.from({ length: lesson.parts }, (_, index) => (
              <option value={index + 1}>
                Part {index + 1} of {lesson.parts}
              </option>
            ))}
          </select>
        )}
        <PoolerSwitch play={play} whyNot={whyNoPooler} />
        <SessionTools play={play} />
      </div>
      <DraftNotes opened={opened} drafting={drafting} />
      <MarkdownEditor
        text={draft.markdown}
        faults={play.faults}
        summary={summaryOf(play.reading)}
        sessions={lesson?.sessions.map(({ name }) => name) ?? []}
        nextLine={
          state.progress.done > 0 && state.progress.next ? ofNextStep.lines?.[state.progress.next.index] : undefined
        }
        vocabulary={vocabulary}
        onChange={(markdown) => change({ markdown })}
        onRunAll={play.runAll}
      >
        {isBlank(draft.markdown) && view.run.rows.length > 0 && <Link onClick={writeRunDown}>Write this run down</Link>}
        {isBlank(draft.markdown) && (
          <Link onClick={() => change({ markdown: withPooler(exampleScenario, play.pooler) })}>
            Start from an example
          </Link>
        )}
        {play.reading.lesson && play.reading.lesson.sessions.length > 1 && (
          <Link onClick={orders.tryScenario}>Try every order</Link>
        )}
        {spec.isOffered && <Link onClick={spec.open}>{spec.label}</Link>}
      </MarkdownEditor>
      {play.attach.dialog}
      {spec.isOpen && <SpecDialog state={spec} />}
      {pane === "story" &&
        (lesson ? (
          <Story lesson={{ ...lesson, title: lesson.title || "Untitled" }} progress={state.progress} lanes={lanes}>
            {state.isOffScript && <p class="aside">{offScriptWords}</p>}
          </Story>
        ) : (
          <p class="story aside">The prose of a scenario in the Markdown shows here, as it would in a lesson.</p>
        ))}
      {lesson && (
        <Dock state={stepping} onward={{ label: "No step left" }} label={play.canResume ? "Resume the run" : undefined}>
          <Button isOff={!state.isPlaying && !stepping.canAdvance} onClick={inSight(state.togglePlay)}>
            {state.isPlaying ? "Pause" : "Play"}
          </Button>
          <Button isOff={isBroken || view.status === "replaying"} onClick={inSight(play.runAll)}>
            Run all
          </Button>
        </Dock>
      )}
      <PlayStage
        play={play}
        orders={orders}
        vocabulary={vocabulary}
        sheet={areLocksOpen ? "locks" : undefined}
        onCloseSheet={() => setLocksOpen(false)}
      />
      {orders.subject && (
        <EveryOrder
          source={orders.subject.source}
          lanes={orders.subject.lanes}
          isOpen={orders.isOpen}
          onClose={() => orders.setOpen(false)}
          onChoose={(choice) => {
            showSessions();
            orders.replay(choice);
          }}
        />
      )}
    </div>
  );
}
