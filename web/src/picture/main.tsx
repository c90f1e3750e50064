import { render } from "preact";
import type { Subject } from "../share/openPicture";
import { PictureDialog } from "./PictureDialog";

/** Shows the dialog in `box`, and removes that when it is closed. */
export function showPicture(subject: Subject, box: HTMLElement): void {
  const close = () => {
    render(null, box);
    box.remove();
  };
  render(<PictureDialog subject={subject} onClose={close} />, box);
}
