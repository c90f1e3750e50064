import type { Lesson, Prediction } from "../generated/lesson";
import type { Poll, Room } from "../generated/protocol";
import { Phrase } from "../lesson/Prose";
import { predictionAt, progressOf } from "../lesson/progress";
import { lastBegun, type Run, statementsOf } from "../run/state";
import { count } from "../run/words";
import { Icon } from "../ui/Icon";

export interface Asked extends Poll {
  prediction: Prediction;
}

/** The poll about the step that ran last, once it has an answer, and the poll about the next step. Off script, no answer applies. */
export function pollsAt(room: Room, lesson: Lesson, run: Run): { answered?: Asked; coming?: Asked } {
  const at = (step: number | undefined) => {
    const poll = room.polls.find((other) => other.step === step);
    const prediction = predictionAt(lesson, step);
    return poll && prediction && { ...poll, prediction };
  };
  const { reached, isOnScript } = progressOf(lesson, run);
  const last = at(lastBegun(run)?.checked?.step);
  const isInOrder =
    isOnScript ||
    statementsOf(run)
      .flatMap(({ step }) => step ?? [])
      .every((step, index) => step === index);
  return {
    answered: isOnScript && last?.answer !== undefined ? last : undefined,
    coming: isInOrder ? at(reached) : undefined,
  };
}

/** Someone may vote and then close their page. */
export function turnout(poll: Poll, room: Room): string {
  return `${poll.voted} of ${Math.max(poll.voted, room.online)} ${poll.voted === 1 ? "has" : "have"} voted`;
}

/** A poll's choices, and once it has closed how many chose each. */
export function Tally({ poll, vote }: { poll: Asked; vote?: number }) {
  const { prediction, tally, answer, voted } = poll;
  return (
    <ol class="tally-bars" aria-label={tally ? "How the room voted" : "Choices"}>
      {prediction.choices.map((choice, index) => (
        <li
          class="box"
          data-true={index === answer || undefined}
          style={{ "--share": (tally?.[index] ?? 0) / (voted || 1) }}
        >
          {index === answer && <Icon name="check" />}
          <span class="wording">
            <Phrase html={choice.text} />
            {index === answer && <span class="sr"> (came true)</span>}
          </span>
          {index === vote && <span class="tag wide">your vote</span>}
          {tally && (
            <b>
              <span aria-hidden="true">{tally[index]}</span>
              <span class="sr">{count(tally[index] ?? 0, "vote")}</span>
            </b>
          )}
        </li>
      ))}
    </ol>
  );
}

/** A poll for those who have no vote in it. */
export function PollView({ poll, room }: { poll: Asked; room: Room }) {
  const open = room.mode === "follow" ? turnout(poll, room) : "Voting opens when everyone follows";
  return (
    <section class="poll" aria-label={poll.closed ? "Result of the poll" : "Poll"}>
      <p class="cap" role="status">
        {poll.closed ? `Poll closed · ${count(poll.voted, "vote")}` : open}
      </p>
      <p class="asked">
        <Phrase html={poll.prediction.question} />
      </p>
      <Tally poll={poll} />
    </section>
  );
}
