import { useLayoutEffect, useState } from "preact/hooks";
import { finished, markFinished } from "../course/progress";
import type { Challenge, Lesson } from "../generated/lesson";
import type { RunClient } from "../live/client";
import { usePageOptions } from "../live/context";
import { useRun } from "../live/useRun";
import { type Choice, isReplayOf, orderThatBeats } from "../orders/choice";
import { useSearch } from "../orders/search";
import { emptyRun } from "../run/state";
import { lanesOf } from "../stage/lanes";
import { faultsOf } from "./faults";
import { useDraft } from "./useDraft";

export type Pane = "task" | "orders" | "lanes";

/** What a learner can do with a challenge. */
export function useChallenge(lesson: Lesson, challenge: Challenge, client: RunClient) {
  const view = useRun(client);
  const draft = useDraft(lesson, challenge.starter);
  const { search, start, stop } = useSearch();
  const [pane, setPane] = useState<Pane>("task");
  const [order, setOrder] = useState<Choice>();
  const [hasPassedHere, setPassed] = useState(false);
  // Progress is kept by file, so it says nothing of one part among several.
  const [isMarked] = useState(() => lesson.parts === 1 && finished().has(lesson.id));
  const { hasPassed: hasPassedBefore = isMarked } = usePageOptions();
  const [hintsShown, setHintsShown] = useState(0);
  const [showsSolution, setShowsSolution] = useState(false);

  const watch = (choice: Choice) => {
    setOrder(choice);
    setPane("lanes");
    // The worker that was checked, which the draft may no longer be.
    void view.open([{ op: "reset", worker: search?.source.worker }], { moves: choice.order.moves });
  };

  useLayoutEffect(() => {
    if (!search?.result) return;
    const beating = orderThatBeats(search);
    if (search.result.holds) {
      setPassed(true);
      markFinished(lesson.id);
    } else if (beating && !order) watch(beating);
  }, [search?.result]);

  const isStale = search !== undefined && search.source.worker !== draft.text;
  const replay = order && !view.isBusy && isReplayOf(view.run, order) ? view.run : emptyRun;
  return {
    lesson,
    challenge,
    view,
    lanes: lanesOf(view.run, lesson.sessions),
    draft,
    search,
    /** The draft has changed since it was checked. */
    isStale,
    faults: search && !isStale ? faultsOf(search, replay) : [],
    /** Some worker has passed, which need not be the one in the editor. */
    hasPassed: hasPassedHere || hasPassedBefore,
    hasPassedHere,
    hintsShown,
    showHint: () => setHintsShown(hintsShown + 1),
    showsSolution,
    toggleSolution: () => setShowsSolution(!showsSolution),
    order,
    pane,
    setPane,
    watch,
    stop,
    check() {
      setOrder(undefined);
      setPane("orders");
      start({ scenario: lesson.id, part: lesson.part, worker: draft.text });
    },
  };
}

export type ChallengeState = ReturnType<typeof useChallenge>;
