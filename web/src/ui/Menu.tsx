import type { ComponentChildren } from "preact";

/** Tools of the top bar, which on a phone fold under "More". */
export function Menu({ children }: { children: ComponentChildren }) {
  return (
    <>
      <button type="button" class="narrow" popovertarget="more">
        More
      </button>
      <div class="menu" id="more" popover="auto">
        {children}
      </div>
    </>
  );
}

interface ItemProps {
  class?: string;
  "aria-pressed"?: boolean;
  onClick(): void;
  children: ComponentChildren;
}

/** A tool that closes the menu that it is in. */
export function MenuItem({ onClick, ...rest }: ItemProps) {
  return (
    <button
      type="button"
      {...rest}
      onClick={(event) => {
        event.currentTarget.closest<HTMLElement>(":popover-open")?.hidePopover();
        onClick();
      }}
    />
  );
}
