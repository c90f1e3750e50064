import { fitFrame, isFramed } from "../embed/framed";
import { takeOverPage } from "../lesson/page";
import { RunClient } from "../live/client";
import { PageContext } from "../live/context";
import { sourceFor } from "../live/useRun";
import { ChallengeScreen } from "./ChallengeScreen";

if (isFramed) fitFrame();
takeOverPage((lesson) => {
  const client = new RunClient({ url: sourceFor(lesson).url });
  // In another site's frame, a passed challenge leads nowhere.
  return (
    <PageContext.Provider value={isFramed ? { onward: { label: "" } } : {}}>
      {lesson.challenge && <ChallengeScreen lesson={lesson} challenge={lesson.challenge} client={client} />}
    </PageContext.Provider>
  );
});
