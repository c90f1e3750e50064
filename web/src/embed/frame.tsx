// A whole scenario as one player: live in the frame of /embed/ID, and recorded on an exported home page.

import type { Lesson } from "../generated/lesson";
import { Prose } from "../lesson/Prose";
import { takeOverPage } from "../lesson/page";
import { progressOf, storiesSoFar } from "../lesson/progress";
import { Setup, UnmetNote } from "../lesson/Setup";
import { offScriptWords } from "../lesson/Story";
import { RunClient } from "../live/client";
import { sourceFor, useRun } from "../live/useRun";
import { lanesOf } from "../stage/lanes";
import { element, pageData } from "../ui/element";
import { fitFrame, isFramed } from "./framed";
import { Player } from "./Player";
import { mount } from "./shadow";

function Whole({ lesson, client }: { lesson: Lesson; client: RunClient }) {
  const view = useRun(client);
  const progress = progressOf(lesson, view.shown);
  const story = storiesSoFar(lesson, progress).at(-1);
  return (
    <div class="player whole">
      {isFramed && <h1 class="title">{lesson.title}</h1>}
      <h2 class={isFramed ? "sr" : "title"}>{isFramed ? "Sessions" : lesson.title}</h2>
      {isFramed && (
        <div class="prologue">
          <Setup lesson={lesson} />
          <UnmetNote lesson={lesson} />
        </div>
      )}
      <Player
        scenario={lesson}
        first={0}
        end={lesson.steps.length}
        view={view}
        actions={lesson.recording ? undefined : view}
      />
      <div class="told" aria-live="polite">
        {story && !progress.isOnScript && <p class="aside">{offScriptWords}</p>}
        {story && <Prose key={story} html={story} lanes={lanesOf(view.run, lesson.sessions)} isCurrent />}
      </div>
      <slot />
    </div>
  );
}

if (isFramed) fitFrame();
const lesson = pageData<Lesson>("lesson");
if (!lesson.unmet || lesson.recording) {
  if (isFramed) takeOverPage(() => null);
  const place = (host: HTMLElement) => {
    if (isFramed) host.append(element("toolbar"));
    element("screen").replaceChildren(host);
  };
  mount(<Whole lesson={lesson} client={new RunClient(sourceFor(lesson))} />, place);
}
