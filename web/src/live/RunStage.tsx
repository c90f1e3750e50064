import type { Upcoming } from "../lesson/progress";
import { Pauses } from "../stage/Pauses";
import { Stage, type StageProps } from "../stage/Stage";
import { Banner } from "../ui/Banner";
import { Link } from "../ui/Button";
import { usePreference } from "../ui/hooks";
import { latest } from "./playback";
import { Notice } from "./Status";
import { cancelIn, type RunView } from "./useRun";

interface Props extends Omit<StageProps, "run"> {
  view: RunView;
  /** Each session's next step, if the run has a scenario. */
  steps?: Upcoming[];
}

/** The stage of a run that the reader can act on and look back through. `children` follow its notices. */
export function RunStage({ view, steps, children, ...stage }: Props) {
  const [isRaw] = usePreference("raw");
  const isLookingBack = view.isPast && view.status !== "recorded";
  return (
    <Stage
      run={view.shown}
      isRaw={isRaw}
      nowLabel={isLookingBack ? "Then" : "Now"}
      onSelect={view.goTo}
      onCancel={cancelIn(view)}
      onJumpToNow={isLookingBack ? () => view.goTo(latest) : undefined}
      {...stage}
    >
      <Notice view={view} />
      {isLookingBack && (
        <Banner text="Looking back. Running anything from here starts a new history on a fresh server.">
          <Link onClick={() => view.replay(view.place)}>Continue from here</Link>
        </Banner>
      )}
      <Pauses view={view} lanes={stage.lanes} ownSessions={stage.ownSessions} steps={steps} />
      {children}
    </Stage>
  );
}
