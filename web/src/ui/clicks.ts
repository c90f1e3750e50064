/** Past this, a quick run of clicks is somebody stepping, and no double click. */
const doubleClickMs = 700;

/**
 * A click can change what is under the pointer, as when Check becomes Stop. The rest of a double click,
 * or an Enter that is held down, then does nothing.
 */
export function guardRepeats(root: Document | ShadowRoot): void {
  let meant = "";
  let at = 0;
  const labelOf = (event: Event) => (event.target as Element).closest("button, a")?.textContent ?? "";
  const refuse = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const onClick = (event: Event) => {
    const label = labelOf(event);
    const { detail } = event as MouseEvent;
    if (label !== meant && (detail === 2 || (detail > 2 && event.timeStamp - at < doubleClickMs))) return refuse(event);
    meant = label;
    at = event.timeStamp;
  };
  const onKeyDown = (event: Event) => {
    const { repeat, key } = event as KeyboardEvent;
    if (repeat && key === "Enter" && labelOf(event) && labelOf(event) !== meant) refuse(event);
  };
  root.addEventListener("click", onClick, true);
  root.addEventListener("keydown", onKeyDown, true);
}
