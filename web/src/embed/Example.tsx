import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { RecordedRun } from "../generated/export";
import { Playback } from "../live/playback";
import { actionsOf, usePlayback } from "../live/useRun";
import { fromFrames, rewind } from "../run/state";
import { inLineWords } from "../run/words";
import { Button, Link } from "../ui/Button";
import { copyListing } from "../ui/clipboard";
import { Scroller } from "../ui/Scroller";
import type { Export } from "./data";
import type { LiveExample } from "./live";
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

/** One code block of a page, as a player. */
export function Example({ run, index, text, server, from }: Props) {
  const { first, end } = run.blocks[index] ?? { first: 0, end: 0 };
  const recording = useMemo(() => {
    const whole = fromFrames(run.frames);
    const place = rowsBefore(whole, first);
    return new Playback({ status: "recorded", run: rewind(whole, rowsBefore(whole, end)), place, isPending: false });
  }, []);
  const recorded = usePlayback(recording);

  const [live, setLive] = useState<LiveExample>();
  const liveView = usePlayback(live ?? recording);
  const [isLive, setIsLive] = useState(false);
  const [isStarting, setStarting] = useState(false);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => () => live?.leave(), [live]);
  const placeInLine = isStarting ? liveView.placeInLine : undefined;
  const leave = () => {
    setIsLive(false);
    setStarting(false);
    setLive(undefined);
  };

  const goLive = async (address: string) => {
    setProblem(undefined);
    setStarting(true);
    try {
      const { LiveExample } = await from.live();
      const client = new LiveExample(address);
      setLive(client);
      const isTakenOver = await client.takeOver(recording, run, from.urlOf(run.source));
      if (!isTakenOver) return;
      setStarting(false);
      setIsLive(true);
    } catch (error) {
      setProblem((error as Error).message);
      leave();
    }
  };

  const switchLabel = () => {
    if (isLive) return "Back to the recording";
    if (placeInLine) return "Leave the line";
    return isStarting ? "Starting…" : "Run it live";
  };
  const [showsText, setShowsText] = useState(false);
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls, and a section would be a landmark
    <div class="player" role="group" aria-label="Example">
      <div class="play">
        <Player
          scenario={run}
          first={first}
          end={end}
          view={isLive ? liveView : recorded}
          actions={live && isLive ? actionsOf(live) : undefined}
        >
          {server && !run.recorded_only && (
            <Link isOff={isStarting && !placeInLine} onClick={live ? leave : () => goLive(server)}>
              {switchLabel()}
            </Link>
          )}
        </Player>
        {placeInLine && (
          <p class="line" role="status">
            {inLineWords(placeInLine)}
          </p>
        )}
        {problem && (
          <p class="problem" role="alert">
            The live run did not start. {problem}
          </p>
        )}
      </div>
      <Transcript text={text.replace(/^\n+|\s+$/g, "")} isShown={showsText} />
      <div class="foot cluster">
        <p>Verified against PostgreSQL {run.postgres}</p>
        {server && run.recorded_only && <p>{run.recorded_only}</p>}
        <Link aria-expanded={showsText} onClick={() => setShowsText(!showsText)}>
          Transcript
        </Link>
      </div>
    </div>
  );
}

/** Always there, because it is what gets printed. */
function Transcript({ text, isShown }: { text: string; isShown: boolean }) {
  const pre = useRef<HTMLPreElement>(null);
  const [label, setLabel] = useState("Copy");
  const copy = () => pre.current && copyListing(pre.current, setLabel);
  return (
    <div class={isShown ? "transcript" : "transcript folded"}>
      <Button aria-live="polite" onClick={copy}>
        {label}
      </Button>
      <Scroller label="Transcript">
        <pre ref={pre}>{text}</pre>
      </Scroller>
    </div>
  );
}
