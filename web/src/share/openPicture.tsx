// The way into web/src/picture, which a page loads only when it is wanted: a lesson's first load has a budget.

import { render } from "preact";
import type { Lesson } from "../generated/lesson";
import type { Choice } from "../orders/choice";
import type { Run } from "../run/state";
import type { Lane } from "../stage/lanes";
import { Dialog } from "../ui/Dialog";

export interface Subject {
  /** By default, the page's. */
  title?: string;
  run: Run;
  lanes: Lane[];
  /** The order of a search that is on show. */
  choice?: Choice;
  /** Given on an exported page, whose picture is a file since no server can draw it. */
  exported?: Lesson;
  warning?: string;
}

export const pictureLabel = "Share as a picture";

export function openPicture(subject: Subject): void {
  const box = document.body.appendChild(document.createElement("div"));
  import(new URL("picture.js", import.meta.url).href).then(
    ({ showPicture }: typeof import("../picture/main")) => showPicture(subject, box),
    () =>
      render(
        <Dialog title={pictureLabel} onClose={() => box.remove()}>
          <p>The server cannot be reached. Reload the page.</p>
        </Dialog>,
        box,
      ),
  );
}
