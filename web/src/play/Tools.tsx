import { Toolbar } from "../live/Toolbar";
import type { Choice } from "../orders/choice";
import type { Sharing } from "../share/ShareDialog";
import { ShareMenu } from "../share/ShareMenu";
import { MenuItem } from "../ui/Menu";
import { mayHoldLogData } from "./spec";
import type { PlaygroundState } from "./usePlayground";

export function Tools({ play, choice, onLocks }: { play: PlaygroundState; choice?: Choice; onLocks(): void }) {
  const { view } = play;
  const { draft } = play.drafting;
  const hasRun = view.run.rows.length > 0;
  const hasText = draft.markdown.trim() !== "";
  const getText = async () => {
    if (!hasText) throw new Error("There is nothing yet. Run a statement, or write a scenario.");
    return { text: draft.markdown, part: draft.part };
  };
  const get = hasRun ? view.markdown : getText;
  const warning = mayHoldLogData(draft)
    ? "This may hold real data from a server log. The link contains all of it, so whoever sees the link can read it."
    : undefined;
  const items: Record<string, Sharing> = { "Copy as Markdown": { as: "markdown", get } };
  if (hasRun || !hasText) items["Share this run"] = { as: "link", get, warning };
  if (hasText) items["Share the editor’s text"] = { as: "link", get: getText, warning };
  const picture = {
    title: play.ofRun.lesson?.title ?? "",
    run: view.run,
    lanes: play.lanes,
    choice,
    warning: warning && "This may show real data from a server log.",
  };
  return (
    <Toolbar view={view} onLocks={onLocks} first={<MenuItem onClick={play.startOver}>Start over</MenuItem>}>
      {play.attach.menuItem}
      <ShareMenu items={items} picture={picture} />
    </Toolbar>
  );
}
