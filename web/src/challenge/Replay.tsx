import { useLayoutEffect, useState } from "preact/hooks";
import type { Lesson } from "../generated/lesson";
import { useShortcuts } from "../lesson/keys";
import { VariantNote } from "../lesson/Setup";
import { usePresenter } from "../lesson/usePresenter";
import { Notice } from "../live/Status";
import type { RunView } from "../live/useRun";
import type { Choice } from "../orders/choice";
import { useOrderView } from "../orders/useOrderView";
import { emptyRun } from "../run/state";
import type { Lane } from "../stage/lanes";
import { Stage } from "../stage/Stage";
import { Link } from "../ui/Button";
import { useDelay, usePreference } from "../ui/hooks";

interface Props {
  lesson: Lesson;
  view: RunView;
  lanes: Lane[];
  order: Choice;
}

const stepPauseMs = 1200;

/** One order in the lanes, to step back and forth through. */
export function Replay({ lesson, view, lanes, order }: Props) {
  const { status, isPast } = view;
  // Until the replay is done, the run is still the order before it.
  const isComing = status === "replaying" || status === "starting";
  const shown = isComing ? emptyRun : view.shown;
  const place = shown.rows.length;

  const [isRaw] = usePreference("raw");
  const [isPlaying, setPlaying] = useState(false);
  useLayoutEffect(() => {
    if (!isPast) setPlaying(false);
  }, [isPlaying, isPast]);
  useDelay(isPlaying && isPast && !isComing, stepPauseMs, () => view.goTo(place + 1), [place]);
  const goTo = (rowCount: number) => {
    setPlaying(false);
    if (!isComing) view.goTo(rowCount);
  };
  const togglePlay = () => {
    if (!isPast) goTo(1);
    setPlaying(!isPlaying);
  };
  useShortcuts({ ArrowLeft: () => goTo(place - 1), ArrowRight: () => goTo(place + 1) }, true, () => setPlaying(false));
  usePresenter({ ...view, goTo }, () => goTo(place + 1), order);
  const orderView = useOrderView(
    view,
    lanes,
    order,
    <>
      <Link isOff={place === 0} onClick={() => goTo(place - 1)}>
        Back
      </Link>
      <Link isOff={isComing || !isPast} onClick={() => goTo(place + 1)}>
        Forward
      </Link>
      <Link isOff={!isPlaying && (isComing || view.run.rows.length < 2)} onClick={togglePlay}>
        {isPlaying ? "Pause" : isPast ? "Play" : "Play from the start"}
      </Link>
    </>,
  );

  return (
    <Stage
      run={shown}
      lanes={lanes}
      isRaw={isRaw}
      prologue={<VariantNote lesson={lesson} variant={shown.variant} />}
      nowLabel={isComing ? "Now" : isPast ? "Then" : "End"}
      onSelect={goTo}
      {...orderView}
    >
      <Notice view={view} />
    </Stage>
  );
}
