import { Status } from "../live/Status";
import type { Sharing } from "../share/ShareDialog";
import { ShareMenu } from "../share/ShareMenu";
import { Menu, MenuItem } from "../ui/Menu";
import type { Draft } from "./draft";
import type { PlaygroundState } from "./usePlayground";

interface Props {
  play: PlaygroundState;
  draft: Draft;
  isRaw: boolean;
  onRaw(isRaw: boolean): void;
  onLocks(): void;
}

/** The right of the top bar. */
export function Tools({ play, draft, isRaw, onRaw, onLocks }: Props) {
  const { view } = play;
  const hasRun = view.run.rows.length > 0;
  const hasText = draft.markdown.trim() !== "";
  const getText = async () => {
    if (!hasText) throw new Error("There is nothing yet. Run a statement, or write a scenario.");
    return { text: draft.markdown, part: draft.part };
  };
  const get = hasRun ? view.markdown : getText;
  const items: Record<string, Sharing> = { "Copy as Markdown": { as: "markdown", get } };
  if (hasRun || !hasText) items["Share this run"] = { as: "link", get };
  if (hasText) items["Share the editor’s text"] = { as: "link", get: getText };
  return (
    <>
      <Status view={view} />
      <MenuItem class="narrow" onClick={onLocks}>
        Locks
      </MenuItem>
      <Menu>
        <MenuItem onClick={play.startOver}>Start over</MenuItem>
        <MenuItem aria-pressed={isRaw} onClick={() => onRaw(!isRaw)}>
          psql output
        </MenuItem>
        <ShareMenu items={items} />
      </Menu>
    </>
  );
}
