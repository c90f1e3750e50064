// What runs in the page. Each function is sent as text, so it can use no import.

/** Gives the list in which this page's errors gather from the first call on. */
function pageErrors(): string[] {
  const page = window as { lockstepTestErrors?: string[] };
  if (page.lockstepTestErrors) return page.lockstepTestErrors;
  const errors: string[] = [];
  const note = (text: string) => errors.push(`${text} on ${location.href}`);
  const onError = (event: Event) => {
    if (event instanceof ErrorEvent) note(`${event.message} at ${event.filename}:${event.lineno}`);
    else note(`${(event.target as Element).outerHTML} did not load`);
  };
  // A failure to load does not bubble.
  addEventListener("error", onError, { capture: true });
  addEventListener("unhandledrejection", ({ reason }) => note(`Unhandled ${reason}`));
  addEventListener("securitypolicyviolation", (event) =>
    note(`${event.violatedDirective} blocked ${event.blockedURI} at ${event.sourceFile}:${event.lineNumber}`),
  );
  page.lockstepTestErrors = errors;
  return errors;
}

function findShown(selector: string): HTMLElement[] {
  let roots: ParentNode[] = [document];
  let found: HTMLElement[] = [];
  for (const part of selector.split(">>>")) {
    found = roots.flatMap((root) => [...root.querySelectorAll<HTMLElement>(part)]);
    roots = found.flatMap((element) => element.shadowRoot ?? []);
  }
  return found.filter((element) => element.checkVisibility({ visibilityProperty: true }));
}

function textOf(element: HTMLElement): string {
  return (element.textContent ?? "").replace(/\s+/g, " ").trim();
}

export function shownTexts(selector: string): string[] {
  return findShown(selector).map(textOf);
}

/** The first enabled match whose label or text fits the pattern. Failing that, the names of the others. */
export function enabledElement(selector: string, pattern: string): HTMLElement | string[] {
  const nameOf = (element: HTMLElement) => element.getAttribute("aria-label") ?? textOf(element);
  const enabled = findShown(selector).filter((element) => !element.matches(":disabled, [aria-disabled=true]"));
  return enabled.find((element) => new RegExp(pattern).test(nameOf(element))) ?? enabled.map(nameOf);
}

/** For a driver that can run a function before the page's own scripts. */
export const watchForErrors = `() => void (${pageErrors})()`;

/** A script that answers with the page's new errors, and with what `query` makes of the script's arguments. */
export function scriptFor(query: (...args: string[]) => unknown): string {
  return `${pageErrors} ${findShown} ${textOf} return [pageErrors().splice(0), (${query})(...arguments)];`;
}
