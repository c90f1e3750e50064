import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Controller } from "../live/controller";
import { lineWords } from "../live/line";
import { movesOf } from "../live/replay";
import { useRun } from "../live/useRun";
import { fromFrames, rewind } from "../run/state";
import { Scroller } from "../ui/Scroller";
import type { Export, RecordedRun } from "./data";
import { Player, rowsBefore } from "./Player";

interface Props {
  run: RecordedRun;
  /** Which of the run's blocks this is. */
  index: number;
  /** The block as the page has it. */
  text: string;
  /** The address of a Lockstep server that lets this site in. */
  server?: string;
  from: Export;
}

function socketOf(server: string): string {
  return `${new URL(server, location.href).href.replace(/^http/, "ws").replace(/\/$/, "")}/ws?tables=1`;
}

/** One code block of a page, as a player. */
export function Example({ run, index, text, server, from }: Props) {
  const { first, end } = run.blocks[index] ?? { first: 0, end: 0 };
  const recording = useMemo(() => {
    const whole = fromFrames(run.frames);
    return new Controller("", rewind(whole, rowsBefore(whole, end)));
  }, []);
  const recorded = useRun(recording);
  useLayoutEffect(() => recorded.goTo(rowsBefore(recorded.run, first)), []);

  const [live, setLive] = useState<Controller>();
  const liveView = useRun(live ?? recording);
  const [isLive, setIsLive] = useState(false);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => () => live?.close(), [live]);
  const isStarting = live !== undefined && !isLive;
  const placeInLine = isStarting ? liveView.placeInLine : undefined;
  const leave = () => {
    setIsLive(false);
    setLive(undefined);
  };

  /** The server needs no copy of the scenario: it is sent the file, and catches up with the reader. */
  const goLive = async (address: string) => {
    setProblem(undefined);
    try {
      const controller = new Controller(socketOf(address));
      setLive(controller);
      await controller.open({ op: "load", markdown: await from.source(run), part: run.part }, movesOf(recorded.shown));
      const { status, notice } = controller.snapshot;
      if (status === "live") return setIsLive(true);
      if (status === "idle") return; // the reader left the line
      setProblem(`${notice} ${address} may be down, or may not let this site in.`);
    } catch (error) {
      setProblem(String(error));
    }
    leave();
  };

  const [showsText, setShowsText] = useState(false);
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls, and a section would be a landmark
    <div class="player" role="group" aria-label="Example">
      <div class="play">
        <Player scenario={run} first={first} end={end} view={isLive ? liveView : recorded}>
          {server && (
            <button
              type="button"
              class="link"
              aria-disabled={isStarting && !placeInLine}
              onClick={() => (isLive || placeInLine ? leave() : isStarting || goLive(server))}
            >
              {isLive
                ? "Back to the recording"
                : placeInLine
                  ? "Leave the line"
                  : isStarting
                    ? "Starting…"
                    : "Run it live"}
            </button>
          )}
        </Player>
        {placeInLine && (
          <p class="line" role="status">
            {lineWords(placeInLine)}
          </p>
        )}
        {problem && (
          <p class="problem" role="alert">
            The live run did not start. {problem}
          </p>
        )}
      </div>
      <Transcript text={text.replace(/^\n+|\s+$/g, "")} isShown={showsText} />
      <div class="foot">
        <p>Verified against PostgreSQL {run.postgres}</p>
        <button type="button" class="link" aria-expanded={showsText} onClick={() => setShowsText(!showsText)}>
          Transcript
        </button>
      </div>
    </div>
  );
}

const copiedMs = 2000;

/** Always there, because it is what gets printed. */
function Transcript({ text, isShown }: { text: string; isShown: boolean }) {
  const pre = useRef<HTMLPreElement>(null);
  const [label, setLabel] = useState("Copy");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      // A page on plain http has no clipboard.
      if (pre.current) getSelection()?.selectAllChildren(pre.current);
      setLabel(document.execCommand("copy") ? "Copied" : "Selected");
    }
    setTimeout(() => setLabel("Copy"), copiedMs);
  };
  return (
    <div class={isShown ? "transcript" : "transcript folded"}>
      <button type="button" class="button" aria-live="polite" onClick={copy}>
        {label}
      </button>
      <Scroller label="Transcript">
        <pre ref={pre}>{text}</pre>
      </Scroller>
    </div>
  );
}
