/** When what has the focus leaves the page, the focus goes to the main button, or else to the timeline. */
export function keepFocus(screen: HTMLElement): void {
  let focused: Element | undefined;
  screen.addEventListener("focusin", ({ target }) => {
    focused = target as Element;
  });
  screen.addEventListener("focusout", ({ target }) =>
    // Some browsers also say this of an element that is about to be removed.
    queueMicrotask(() => {
      if (focused === target && focused?.isConnected && document.activeElement !== target) focused = undefined;
    }),
  );
  new MutationObserver(() => {
    if (!focused || focused.isConnected || document.activeElement !== document.body) return;
    for (const selector of [".dock .primary", ".demo-bar .button", ".viewport > .scroller", ".scroller"]) {
      screen.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
      if (document.activeElement !== document.body) return;
    }
  }).observe(screen, { childList: true, subtree: true });
}
