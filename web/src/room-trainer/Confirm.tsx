import type { ComponentChildren } from "preact";
import { Dialog } from "../ui/Dialog";

interface Props {
  title: string;
  action: string;
  onConfirm(): void;
  onClose(): void;
  children: ComponentChildren;
}

/** Asks before what cannot be undone. */
export function Confirm({ title, action, onConfirm, onClose, children }: Props) {
  return (
    <Dialog title={title} onClose={onClose}>
      <p>{children}</p>
      <form method="dialog" class="confirm">
        <button type="submit" class="button">
          Cancel
        </button>
        <button type="submit" class="button primary" onClick={onConfirm}>
          {action}
        </button>
      </form>
    </Dialog>
  );
}
