import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Sheet } from "../stage/Stage";

/** Opens the inputs or the locks of a `screen`, and gives the focus back to its `primary` button. */
export function useSheets() {
  const [opened, setOpened] = useState<{ sheet: Sheet; focus: string }>();
  const screen = useRef<HTMLDivElement>(null);
  const primary = useRef<HTMLButtonElement>(null);

  // Focus moves after rendering, because on a phone its target is hidden until then.
  const hasOpened = useRef(false);
  useLayoutEffect(() => {
    if (opened) screen.current?.querySelector<HTMLElement>(opened.focus)?.focus();
    else if (hasOpened.current) primary.current?.focus();
    hasOpened.current = opened !== undefined;
  }, [opened]);
  const openInput = (lane: number) => setOpened({ sheet: "inputs", focus: `.input.lane-${lane} textarea` });
  const openLocks = () => setOpened({ sheet: "locks", focus: ".locks" });
  const leave = () => {
    setOpened(undefined);
    if (document.activeElement?.matches("input, textarea")) primary.current?.focus();
  };
  return { sheet: opened?.sheet, screen, primary, openInput, openLocks, leave };
}

export type Sheets = ReturnType<typeof useSheets>;
