import type { Lesson } from "../generated/lesson";
import type { RunView } from "../live/useRun";
import { siteURL } from "../ui/site";
import type { Subject } from "./openPicture";
import { ShareMenu } from "./ShareMenu";
import { sourceOf } from "./source";

type Props = Pick<Subject, "lanes" | "choice"> & { lesson: Lesson; view: RunView };

/** A lesson's ways out: its run, or before the first step its file. A recording has only its picture. */
export function LessonShare({ lesson, view, ...drawn }: Props) {
  const { id: scenario, part } = lesson;
  const title = lesson.title + (lesson.parts > 1 ? `, part ${part}` : "");
  const picture = { ...drawn, title, run: view.run, exported: lesson.recording && !lesson.unmet ? lesson : undefined };
  if (view.status === "recorded") return <ShareMenu items={{}} picture={picture} />;
  const get = view.run.rows.length > 0 ? view.markdown : async () => ({ text: await sourceOf(scenario), part });
  return (
    <ShareMenu
      items={{ "Copy as Markdown": { as: "markdown", get }, "Share this run": { as: "link", get } }}
      picture={picture}
    >
      <a href={siteURL(`play?${new URLSearchParams({ scenario, part: String(part) })}`)}>Open in playground</a>
    </ShareMenu>
  );
}
