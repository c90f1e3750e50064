import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Block, Lesson } from "../generated/lesson";
import { Phrase, Prose } from "../lesson/Prose";
import { ClaimMark } from "../orders/Picture";
import { claimText, findingOf, isAboutAll } from "../orders/words";
import { count } from "../run/words";
import { type Lane, laneClass, Named } from "../stage/lanes";
import { Sql } from "../stage/Sql";
import { Link } from "../ui/Button";
import { Scroller } from "../ui/Scroller";
import { Editor } from "./Editor";
import type { ChallengeState } from "./useChallenge";

/** The challenge as its author tells it, with the editor in the starter's place. */
export function Brief({ state }: { state: ChallengeState }) {
  const { lesson, challenge, lanes, search, draft, hintsShown, showsSolution } = state;
  const checked = search?.result && !state.isStale ? search : undefined;
  const prose = (html: string) => html && <Prose html={html} lanes={lanes} isCurrent />;
  const fixed = (block: Block) => (
    <>
      {prose(block.story)}
      <FixedSteps lesson={lesson} block={block} lanes={lanes} />
    </>
  );
  return (
    <section class="brief" aria-label="Challenge">
      <Scroller label="The challenge and your worker">
        <p class="cap">Challenge{lesson.parts > 1 && ` · Part ${lesson.part} of ${lesson.parts}`}</p>
        <h1>{lesson.title}</h1>
        {lesson.blocks.filter((block) => block.first < challenge.at).map(fixed)}
        {prose(challenge.story)}
        <Editor state={state} />
        {lesson.blocks.filter((block) => block.first >= challenge.at).map(fixed)}
        {prose(challenge.briefing)}
        <h2 class="cap">To pass</h2>
        <ul class="goals">
          {lesson.claims?.map((claim, index) => (
            <li>
              <ClaimMark search={checked} index={index} />
              <span>
                {claimText(claim)} <small>{isAboutAll(claim) ? "in every order" : "in some order"}</small>
                {checked && <span class="sr">. {findingOf(checked, index).words}</span>}
              </span>
            </li>
          ))}
        </ul>
        {challenge.variants && (
          <p class="variants minor">
            With the setup’s data, and with {count(challenge.variants.length, "other set")}:{" "}
            {challenge.variants.map(({ name }) => name.replace(/\.$/, "")).join("; ")}.
          </p>
        )}
        <div aria-live="polite">
          {challenge.hints.slice(0, hintsShown).map((hint, index) => (
            <Revealed key={index} title={`Hint ${index + 1} of ${challenge.hints.length}`}>
              <p class="prose">
                <Phrase html={hint} />
              </p>
            </Revealed>
          ))}
          {showsSolution && (
            <Revealed key="solution" title="One solution">
              <div class="solution box">
                <Sql sql={challenge.solution} />
              </div>
              <Link onClick={() => draft.replace(challenge.solution)}>
                {draft.text === challenge.solution ? "It is in the editor" : "Put it in the editor"}
              </Link>
            </Revealed>
          )}
        </div>
        {state.hasPassed && lesson.closing && (
          <Revealed title="What to take away" isNews={state.hasPassedHere}>
            {prose(lesson.closing)}
          </Revealed>
        )}
      </Scroller>
    </section>
  );
}

/** Steps that the learner cannot change, by session: their order across sessions is not fixed. */
function FixedSteps({ lesson, block, lanes }: { lesson: Lesson; block: Block; lanes: Lane[] }) {
  const steps = lesson.steps.slice(block.first, block.end);
  return (
    <div class="fixed-steps">
      {[...new Set(steps.map((step) => step.session))].map((name) => (
        <div class={laneClass(lanes, name)}>
          <Named lanes={lanes} name={name}>
            {steps.map((step) => step.session === name && <Sql sql={step.sql} prompt={name} />)}
          </Named>
        </div>
      ))}
    </div>
  );
}

function Revealed({
  title,
  isNews = true,
  children,
}: {
  title: string;
  isNews?: boolean;
  children: ComponentChildren;
}) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (isNews) box.current?.scrollIntoView({ block: "nearest" });
  }, [isNews]);
  return (
    <div class="revealed" ref={box}>
      <h2 class="cap">{title}</h2>
      {children}
    </div>
  );
}
