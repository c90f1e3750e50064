import { useLayoutEffect, useRef } from "preact/hooks";
import type { AttachableRun } from "../attach/AttachableRun";
import { lanesWithClients } from "../attach/lanes";
import { useAttach } from "../attach/useAttach";
import type { Op, Pooler } from "../generated/protocol";
import { emptyLesson, movesFor } from "../lesson/progress";
import { useLesson } from "../lesson/useLesson";
import type { Fault } from "../live/socket";
import { type RunView, useRun } from "../live/useRun";
import { cardsOf, emptyRun, type Log, logOf } from "../run/state";
import { maxSessions } from "../stage/lanes";
import type { DraftState } from "./draft";
import { withPooler } from "./frontMatter";
import { isLoadable, isSameSource, openingOf, type Reading, read, type Source, useReading } from "./reading";
import type { SavedRun } from "./storage";

/**
 * Ties the draft to a run. A run keeps the scenario that it began with; once the Markdown has
 * changed the run is stale, and the next step starts a new one.
 */
export function usePlayground(client: AttachableRun, drafting: DraftState, first: Reading, showsStory: boolean) {
  const { draft, latest, change } = drafting;
  const view = useRun(client);
  const [reading, setReading] = useReading(draft, first);
  // While a fault is being typed and mended, the lanes stay as they were.
  const lastValid = useRef(reading);
  if (!reading.fault) lastValid.current = reading;
  const loadedNow = useRef(first);
  const loaded = loadedNow.current;
  const hasRun = () => client.state.status === "live" || client.state.run.rows.length > 0;
  /** The run that the draft held when the page opened, until this page has a run of its own. */
  const unreplayed = useRef(draft.run);
  if (view.run.rows.length > 0) unreplayed.current = undefined;

  const start = (from: Reading, log: Log = { moves: [] }) => {
    // A socket that is kept still has the scenario that it loaded last.
    const opening: Op[] = client.clear() && !isLoadable(from) ? [{ op: "load", markdown: "" }] : openingOf(from);
    loadedNow.current = from;
    return client.open(opening, log);
  };
  /** The text may be newer than its last reading. */
  const readNow = async () => {
    const now = await read(latest.current);
    if (isSameSource(now, latest.current)) setReading(now);
    return now;
  };

  // Actions go one after another, so that what is entered while the server starts is not dropped.
  const lastAction = useRef<Promise<unknown>>(Promise.resolve());
  const inTurn = (action: () => Promise<boolean>) => {
    const result = lastAction.current.then(() => client.started()).then(action);
    lastAction.current = result;
    return result;
  };

  const savedRun = () => client.state.run.rows.length === 0 && unreplayed.current;
  /** Typed SQL and a client go on from any run: the saved one, the one on the stage, or else a new one. */
  const ensureRun = async () => {
    const saved = savedRun();
    if (saved) return start(await read(saved), saved);
    if (hasRun()) return true;
    const now = await readNow();
    return start(now.fault ? lastValid.current : now);
  };
  const act = (op: Op) =>
    inTurn(async () => {
      if (op.op !== "step") return (await ensureRun()) && client.act(op);
      const saved = savedRun();
      // A step was chosen without the run in sight, so it only brings the run back.
      if (saved && isSameSource(saved, latest.current)) return start(await read(saved), saved);
      if (hasRun() && isSameSource(loadedNow.current, latest.current)) return client.act(op);
      const now = await readNow();
      return now.lesson !== undefined && (await start(now)) && client.act({ op: "step", pause: op.pause });
    });
  const attach = useAttach(client, () => inTurn(async () => (await ensureRun()) && client.attach()));

  const isUnderWay = view.status !== "idle" && (view.status !== "lost" || view.run.rows.length > 0);
  const isStale = isUnderWay && !isSameSource(loaded, draft);
  const ofRun = isUnderWay ? loaded : lastValid.current;
  const ofNextStep = isStale ? lastValid.current : ofRun;
  const lesson = ofNextStep.lesson ?? emptyLesson;
  const nextStepView: RunView = isStale ? { ...view, run: emptyRun, shown: emptyRun, isPast: false } : view;
  // Beside the Markdown, which shows the answers, no question is asked.
  const told = showsStory ? lesson : { ...lesson, blocks: [], closing: "" };
  const state = useLesson(told, { ...nextStepView, act });

  const scripted = ofRun.lesson?.sessions ?? [];
  const used = cardsOf(view.run).map((card) => card.session);
  const own = draft.sessions.slice(ofRun.lesson ? 2 : 0).filter((name) => !scripted.some((one) => one.name === name));
  const declared = [...scripted, ...own.map((name) => ({ name }))].slice(0, maxSessions);

  const asSaved = (): SavedRun => {
    const { markdown, part } = isLoadable(loaded) ? loaded : { markdown: "", part: 1 };
    return { markdown, part, ...logOf(view.run) };
  };
  const { moves, queued } = logOf(view.run);
  useLayoutEffect(() => {
    if (view.status === "live" && moves.length > 0) change({ run: asSaved() });
  }, [view.status, moves.length, queued]);

  // The switch shows what was chosen until the server has read the text that it wrote.
  const chosen = useRef<{ markdown: string; pooler?: Pooler }>(undefined);
  const isUnread = chosen.current?.markdown === draft.markdown && !isSameSource(reading, draft);

  const runFaults = (): Fault[] => {
    if (view.status === "idle" || !isSameSource(loaded, draft)) return [];
    if (view.status === "lost" && view.notice && view.noticeLine)
      return [{ line: view.noticeLine, message: view.notice }];
    return cardsOf(view.run).flatMap(({ checked }) => {
      if (!checked || checked.matches) return [];
      return { line: loaded.lines?.[checked.step], message: "This step’s output is not what is written under it." };
    });
  };

  return {
    drafting,
    view,
    state,
    reading,
    /** The scenario of the run on the stage, and that of the next step. They differ while the run is stale. */
    ofRun,
    ofNextStep,
    isStale,
    lanes: lanesWithClients(view.run, declared, attach.attachment),
    attach,
    /** The sessions that can be renamed. */
    own,
    /** The sessions that have run something. */
    used,
    faults: reading.fault ? [reading.fault, ...(reading.fault.more ?? [])] : runFaults(),
    savedRun: unreplayed.current,
    canResume: unreplayed.current !== undefined && isSameSource(unreplayed.current, draft),

    pooler: (isUnread ? chosen.current : lastValid.current)?.pooler,
    /** Writes the pooler into the text, and makes the run so far again behind it. */
    setPooler(pooler: Pooler | undefined) {
      const markdown = withPooler(latest.current.markdown, pooler);
      chosen.current = { markdown, pooler };
      change({ markdown });
      void inTurn(async () => {
        const now = await readNow();
        const sofar = savedRun() || (hasRun() && { ...loadedNow.current, ...logOf(client.state.run) });
        if (!sofar || now.fault) return false;
        // Typed SQL needs no text, but a scenario's steps are those of the text that the run began with.
        const source = await read({ markdown: withPooler(sofar.markdown, pooler), part: sofar.part });
        return start(source.lesson || now.lesson ? source : now, sofar);
      });
    },

    asSaved,
    readNow,
    runAll: () =>
      inTurn(async () => {
        const now = await readNow();
        return now.lesson !== undefined && start(now, { moves: movesFor(now.lesson) });
      }),
    /** Starts a new run of this source, which need not be the editor's. */
    replay: (source: Source, log: Log) => inTurn(async () => start(await read(source), log)),
    startOver() {
      if (client.hasLogin()) {
        // Giving up the server would cost a program its password.
        state.forget();
        void inTurn(() => start(lastValid.current));
      } else {
        state.startOver();
        client.close();
      }
      unreplayed.current = undefined;
      change({ run: undefined });
    },
    /** A connection cannot change its name, so a run in which the session took part is made again. */
    rename(newNames: Map<string, string>) {
      if (!used.some((name) => newNames.has(name))) return;
      const renamed = <Entry extends { session: string }>(entry: Entry) => ({
        ...entry,
        session: newNames.get(entry.session) ?? entry.session,
      });
      void inTurn(() => start(loaded, { moves: moves.map(renamed), queued: queued.map(renamed) }));
    },
  };
}

export type PlaygroundState = ReturnType<typeof usePlayground>;
