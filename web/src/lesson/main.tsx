import { PageContext } from "../live/context";
import { sourceFor } from "../live/useRun";
import { LessonRun } from "./LessonRun";
import { LessonScreen } from "./LessonScreen";
import { takeOverPage } from "./page";
import { loadSaved, scriptOf } from "./saved";

takeOverPage((lesson) => {
  const client = new LessonRun(sourceFor(lesson));
  const found = loadSaved(lesson);
  const saved = found?.script === scriptOf(lesson) ? found : undefined;
  if (found && !saved)
    client.set({ notice: "This lesson has changed, so it starts again. Up recalls what you typed." });
  if (saved && !lesson.recording) client.pause(saved.run);
  if (saved) client.goTo(saved.place);

  // The browser may keep the page for Back. It should hold no sandbox meanwhile.
  addEventListener("pagehide", () => lesson.recording || client.pause());
  // A later visit in this tab may have got further than the kept page.
  addEventListener("pageshow", ({ persisted }) => {
    const newest = persisted && loadSaved(lesson);
    if (newest && JSON.stringify(newest.run) !== JSON.stringify(client.state.run)) location.reload();
  });
  return (
    <PageContext.Provider value={{ draftKey: `${lesson.id}:${lesson.part}` }}>
      <LessonScreen lesson={lesson} client={client} notes={saved?.notes} savesPlace />
    </PageContext.Provider>
  );
});
