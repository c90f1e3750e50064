import type { Prediction } from "../generated/lesson";
import { Icon } from "../ui/Icon";
import { Phrase } from "./Prose";
import type { LessonState } from "./useLesson";

/** The answer to the last prediction, and the next question. */
export function Predictions({ state }: { state: LessonState }) {
  const { next, question } = state.progress;
  return (
    <>
      <div aria-live="polite">{state.answer && <Answer {...state.answer} />}</div>
      {question && (
        <Question
          key={next?.index}
          prediction={question}
          heading={state.guess?.isJudged ? "You have seen the answer" : undefined}
          guess={state.guess?.choice}
          onGuess={state.guess?.isJudged ? undefined : state.setGuess}
        />
      )}
    </>
  );
}

interface QuestionProps {
  prediction: Prediction;
  heading?: string;
  guess?: number;
  /** Left out once the guess stands. */
  onGuess?(choice: number): void;
}

export function Question({ prediction, heading = "Before you run it", guess, onGuess }: QuestionProps) {
  return (
    <div class="question">
      <p class="cap wide">{heading}</p>
      <fieldset disabled={!onGuess}>
        <legend>
          <Phrase html={prediction.question} />
        </legend>
        <div class="choices">
          {prediction.choices.map((choice, index) => (
            <label class="choice">
              <input type="radio" name="guess" checked={guess === index} onChange={() => onGuess?.(index)} />
              <Phrase html={choice.text} />
              <span class="shortcut wide" aria-hidden="true">
                <kbd>{index + 1}</kbd>
              </span>
            </label>
          ))}
        </div>
      </fieldset>
    </div>
  );
}

interface AnswerProps {
  prediction: Prediction;
  guess?: number;
  /** The choice that came true on the server, or -1. */
  choice: number;
}

export function Answer({ prediction, guess, choice }: AnswerProps) {
  const actual = prediction.choices[choice];
  const guessed = guess === undefined ? undefined : prediction.choices[guess];
  const isRight = guessed !== undefined && guessed === actual;
  // The author's explanations are about the lesson's outcome, and would be wrong about another.
  const explanation = actual?.right ? (guessed ?? actual).explanation : "This run went another way than the lesson.";
  return (
    <div class="answer">
      <p class="cap">
        {guessed && <Icon name={isRight ? "check" : "cross"} />}
        {guessed ? (isRight ? "You were right" : "Not this time") : "What happened"}
      </p>
      <p class="outcome">{actual ? <Phrase html={actual.text} /> : "None of the choices came true"}</p>
      <p>
        {guessed && !isRight && (
          <>
            You guessed “<Phrase html={guessed.text} />
            ”.{" "}
          </>
        )}
        <Phrase html={explanation} />
      </p>
    </div>
  );
}
