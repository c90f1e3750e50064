import type { ComponentChildren, Ref } from "preact";

interface Props {
  label: string;
  class?: string;
  boxRef?: Ref<HTMLDivElement>;
  onScroll?(): void;
  children: ComponentChildren;
}

/** A box that scrolls, by keyboard too. */
export function Scroller({ label, class: extra = "", boxRef, onScroll, children }: Props) {
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari does not focus a scrolling box by itself
    <div class={`scroller ${extra}`} role="group" aria-label={label} tabIndex={0} ref={boxRef} onScroll={onScroll}>
      {children}
    </div>
  );
}
