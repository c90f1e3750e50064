import { createPortal } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Markdown } from "../generated/protocol";
import { copyText } from "../ui/clipboard";
import { Dialog } from "../ui/Dialog";
import { linkTo } from "./link";

/** Mail and chat programs begin to cut links at about this many characters. */
const longLink = 4000;

type Shared = Pick<Markdown, "text" | "problem" | "notes"> & { part?: number };

export interface Sharing {
  as: "markdown" | "link";
  get(): Promise<Shared>;
  /** With a warning, nothing is copied until a click. */
  warning?: string;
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
    box.current.focus();
    box.current.setSelectionRange(0, box.current.value.length, "backward");
    box.current.scrollTop = 0;
    const isCopied = await copyText(box.current.value);
    if (isCopied) box.current?.setSelectionRange(0, 0);
    setStatus(isCopied ? "Copied to the clipboard." : "Not copied yet. Press Copy, or copy the selected text.");
  };
  useLayoutEffect(() => {
    if (!sharing.warning) void copy();
    else if (shared) setStatus("Not copied yet.");
  }, [shared]);

  return createPortal(
    <Dialog title={isLink ? "Share by link" : "Copy as Markdown"} onClose={onClose}>
      <div class="share">
        <p role="status">{status}</p>
        {sharing.warning && (
          <p class="fault" role="alert">
            {sharing.warning}
          </p>
        )}
        {shared?.problem && (
          <p class="fault">
            This copy may not repeat your run: <code>{shared.problem}</code>
          </p>
        )}
        {shared?.notes?.map((note) => (
          <p class="aside" role="note">
            {note}
          </p>
        ))}
        {shared && (
          <>
            <textarea
              class={isLink ? "address" : "file"}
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
