import { createPortal } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Dialog } from "../ui/Dialog";
import { linkTo } from "./link";

/** Mail and chat programs begin to cut links at about this many characters. */
const longLink = 4000;

export interface Shared {
  text: string;
  part?: number;
  /** Why the text does not pass `verify`. */
  problem?: string;
}

export interface Sharing {
  as: "markdown" | "link";
  get(): Promise<Shared>;
}

/** Plain http, other than on localhost, has no clipboard API. There the box's selection is copied. */
async function copyFrom(box: HTMLTextAreaElement): Promise<boolean> {
  box.focus();
  box.setSelectionRange(0, box.value.length, "backward");
  box.scrollTop = 0;
  try {
    await navigator.clipboard.writeText(box.value);
    return true;
  } catch {
    return document.execCommand("copy");
  }
}

/** Copies Markdown or a link to it, and shows it too, since a browser may refuse to copy. */
export function ShareDialog({ sharing, onClose }: { sharing: Sharing; onClose(): void }) {
  const isLink = sharing.as === "link";
  const [shared, setShared] = useState<Shared>();
  const [status, setStatus] = useState("Writing it down. A run is first checked on a fresh server…");
  const box = useRef<HTMLTextAreaElement>(null);

  useLayoutEffect(() => {
    sharing
      .get()
      .then(async (got) => setShared(isLink ? { ...got, text: await linkTo(got.text, got.part) } : got))
      .catch((error: Error) => setStatus(error.message));
  }, [sharing]);

  const copy = async () => {
    if (!box.current) return;
    const isCopied = await copyFrom(box.current);
    if (isCopied) box.current?.setSelectionRange(0, 0);
    setStatus(isCopied ? "Copied to the clipboard." : "Not copied yet. Press Copy, or copy the selected text.");
  };
  useLayoutEffect(() => void copy(), [shared]);

  return createPortal(
    <Dialog title={isLink ? "Share by link" : "Copy as Markdown"} onClose={onClose}>
      <div class="share">
        <p role="status">{status}</p>
        {shared?.problem && (
          <p class="fault">
            This run does not pass <code>lockstep verify</code>: <code>{shared.problem}</code>
          </p>
        )}
        {shared && (
          <>
            <textarea
              class={sharing.as === "link" ? "address" : "file"}
              ref={box}
              readOnly
              aria-label={isLink ? "Link" : "Markdown"}
              rows={isLink ? 4 : 14}
              value={shared.text}
            />
            <div class="share-foot">
              {isLink ? (
                <p class="aside">
                  The link itself holds the scenario, and runs nothing until a click. On another Lockstep, keep the part
                  from <code>/play</code> on.
                  {shared.text.length > longLink && " It is long enough that some programs will cut it."}
                </p>
              ) : (
                <p class="aside">
                  Save it as a file, and <code>lockstep verify FILE</code> runs it as a test.
                </p>
              )}
              <button type="button" class="button primary" onClick={copy}>
                Copy
              </button>
            </div>
          </>
        )}
      </div>
    </Dialog>,
    document.body,
  );
}
