import { takeOverPage } from "../lesson/page";
import { socketURL } from "../live/connection";
import { Controller } from "../live/controller";
import { ChallengeScreen } from "./ChallengeScreen";

takeOverPage((lesson, toolbar) => {
  const { challenge } = lesson;
  const controller = new Controller(socketURL({ scenario: lesson.id, part: String(lesson.part) }));
  return (
    challenge && <ChallengeScreen lesson={lesson} challenge={challenge} controller={controller} toolbar={toolbar} />
  );
});
