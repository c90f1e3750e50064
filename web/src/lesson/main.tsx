import { socketURL } from "../live/connection";
import { Controller } from "../live/controller";
import { fromFrames } from "../run/state";
import { LessonScreen } from "./LessonScreen";
import { takeOverPage } from "./page";

takeOverPage((lesson, toolbar) => {
  const url = socketURL({ scenario: lesson.id, part: String(lesson.part) });
  const controller = new Controller(url, lesson.recording && fromFrames(lesson.recording));
  controller.showsRecordingInLine = true;
  return <LessonScreen lesson={lesson} controller={controller} toolbar={toolbar} />;
});
