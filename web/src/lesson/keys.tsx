import { useLayoutEffect } from "preact/hooks";
import type { Prediction } from "../generated/lesson";
import { usePageOptions } from "../live/context";
import type { Lane } from "../stage/lanes";
import { Dialog } from "../ui/Dialog";
import { usePreference } from "../ui/hooks";

/** Actions by `KeyboardEvent.key`, letters in lower case. */
export type Shortcuts = Record<string, () => void>;

/** The key of a session's input: its name if all the names are single letters, else its place. */
function inputKey(lanes: Lane[], lane: number): string {
  const keys = lanes.map(({ name }) => name.toLowerCase());
  const areLetters = keys.every((key) => /^[a-km-z]$/.test(key)) && new Set(keys).size === keys.length;
  return (areLetters && keys[lane]) || "abcdefgh".charAt(lane);
}

/** The keys that open the inputs of the `own` sessions. */
export function inputKeys(lanes: Lane[], own: Lane[], open: (lane: number) => void): Shortcuts {
  return Object.fromEntries(own.map(({ index }) => [inputKey(lanes, index), () => open(index)]));
}

/** The digits that pick a prediction's choices. */
export function choiceKeys(prediction: Prediction | undefined, pick: (choice: number) => void): Shortcuts {
  return Object.fromEntries(prediction?.choices.map((_, choice) => [choice + 1, () => pick(choice)]) ?? []);
}

export function useShortcuts(shortcuts: Shortcuts, areOn: boolean, onEscape?: () => void): void {
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const target = event.target as HTMLElement;
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open], :popover-open"))
        return;
      if (event.key === "Escape") return onEscape?.();
      const scrollsSideways =
        event.key.startsWith("Arrow") && target.matches(".scroller") && target.scrollWidth > target.clientWidth;
      const action = shortcuts[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      // Up and Down still move between choices.
      const isTyping = target.closest("input:not([type=radio]), textarea, select, [contenteditable]");
      if (!action || !areOn || scrollsSideways || isTyping) return;
      event.preventDefault();
      action();
    };
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  });
}

export function KeyHelp({ lanes, onClose }: { lanes: Lane[]; onClose(): void }) {
  const [areOn, setOn] = usePreference("shortcuts");
  const keys: [string[], string][] = [
    [["Right"], "Run the next step, or go forward in the history"],
    [["Left"], "Go back; nothing runs"],
    [["1", "2", "3", "4"], "Guess"],
    [lanes.map(({ index }) => inputKey(lanes, index).toUpperCase()), "Type into a session"],
    [["Enter"], "Run what you typed; with Shift, add a line; with Alt, run it in slow motion"],
    [["Up"], "Recall what you typed before"],
    [["Esc"], "Leave the input"],
    [["L"], "Go to the locks"],
    [["?"], "Show this list"],
  ];
  if (usePageOptions().present)
    keys.unshift([["P"], "Open the projector"], [["PageDown", "PageUp"], "Step on or back, as a clicker does"]);
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl class="keys">
        {keys.map(([names, meaning]) => (
          <>
            <dt class="cluster">
              {names.map((name) => (
                <kbd>{name}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </>
        ))}
      </dl>
      <label class="switch">
        <input type="checkbox" checked={areOn} onChange={(event) => setOn(event.currentTarget.checked)} />
        Use single-key shortcuts
      </label>
    </Dialog>
  );
}
