import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { Lesson } from "../generated/lesson";
import { count } from "../run/words";
import type { Lane } from "../stage/lanes";
import { useResize } from "../ui/hooks";
import { Scroller } from "../ui/Scroller";
import { Prose } from "./Prose";
import { type Progress, storiesSoFar } from "./progress";

interface Props {
  lesson: Lesson;
  progress: Progress;
  lanes: Lane[];
  children?: ComponentChildren;
}

export const offScriptWords = "Off script: the story may not match this run.";

export function Story({ lesson, progress, lanes, children }: Props) {
  const stories = storiesSoFar(lesson, progress);
  const scroller = useRef<HTMLDivElement>(null);
  // As far down as the pane goes without cutting off the start of the current story.
  const showCurrent = () => {
    const current = scroller.current?.querySelector<HTMLElement>(".current");
    scroller.current?.scrollTo({ top: current && stories.length > 1 ? current.offsetTop - 20 : 0 });
  };
  useResize([scroller], showCurrent, [stories.length, progress.done]);

  const { steps, part, parts } = lesson;
  return (
    <section class={progress.done > 0 ? "story under-way" : "story"} aria-label="Story">
      <p class="cap">
        {parts > 1 && `Part ${part} of ${parts} · `}
        {progress.done > 0
          ? `Step ${progress.done} of ${steps.length}`
          : steps.length > 0 && count(steps.length, "step")}
      </p>
      <h1>{lesson.title}</h1>
      <Scroller label="The story so far" boxRef={scroller}>
        {stories.map((html, index) => (
          <Prose key={index} html={html} lanes={lanes} isCurrent={index === stories.length - 1} />
        ))}
        {children}
      </Scroller>
    </section>
  );
}
