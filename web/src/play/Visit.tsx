import { useState } from "preact/hooks";
import { Dialog } from "../ui/Dialog";
import { siteURL } from "../ui/site";
import { type Draft, ownShelf } from "./draft";

function holdsWork({ markdown, typed, lastRun }: Draft): boolean {
  return markdown.trim() !== "" || typed.some(([, text]) => text.trim()) || lastRun !== undefined;
}

/** Says that this is not one's own draft, and leads back to it. */
export function Visit({ from, draft }: { from: "link" | "lesson"; draft: Draft }) {
  const [isAsking, setAsking] = useState(false);
  const [hasFailed, setFailed] = useState(false);
  const adopt = () => (ownShelf.save(draft) ? location.assign(siteURL("play")) : setFailed(true));
  const keep = () => {
    const own = ownShelf.load();
    if (own && holdsWork(own)) setAsking(true);
    else adopt();
  };
  return (
    <div class="visit">
      <p>
        {hasFailed
          ? "This browser would not store it."
          : `Opened from a ${from}. Nothing runs until you ask, and your own draft is untouched.`}
      </p>
      <a href={siteURL("play")}>Back to my draft</a>
      <button type="button" class="link" onClick={keep}>
        Make this my draft
      </button>
      {isAsking && (
        <Dialog title="Replace your draft?" onClose={() => setAsking(false)}>
          <p>You have a draft of your own. It will be gone.</p>
          <button type="button" class="button primary" onClick={adopt}>
            Replace it
          </button>
        </Dialog>
      )}
    </div>
  );
}
