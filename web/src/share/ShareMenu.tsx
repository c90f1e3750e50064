import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { MenuItem } from "../ui/Menu";
import { openPicture, pictureLabel, type Subject } from "./openPicture";
import { ShareDialog, type Sharing } from "./ShareDialog";

interface Props {
  /** By label. */
  items: Record<string, Sharing>;
  picture: Subject;
  children?: ComponentChildren;
}

/** The last tool of a Toolbar. On a phone its items join those under "More". */
export function ShareMenu({ items, picture, children }: Props) {
  const [sharing, setSharing] = useState<Sharing>();
  return (
    <>
      <button type="button" class="share-button wide" popovertarget="share">
        Share <Icon name="chevron" />
      </button>
      <div class="share-menu" id="share" popover="auto">
        {Object.entries(items).map(([label, item]) => (
          <MenuItem key={label} onClick={() => setSharing(item)}>
            {label}
          </MenuItem>
        ))}
        <MenuItem onClick={() => openPicture(picture)}>{pictureLabel}</MenuItem>
        {children}
      </div>
      {sharing && <ShareDialog sharing={sharing} onClose={() => setSharing(undefined)} />}
    </>
  );
}
