// The page of /embed/ID, whichever screen it holds.

import { reportHeight } from "./sizing";

export const isFramed = document.querySelector(".framed") !== null;

/** Answers the style sheets' questions about the system's theme with this one. */
function fixTheme(rules: CSSRuleList, isDark: boolean): void {
  for (const rule of rules) {
    if (rule instanceof CSSMediaRule && rule.conditionText.includes("prefers-color-scheme")) {
      rule.media.mediaText = isDark ? "all" : "not all";
    }
    if ("cssRules" in rule) fixTheme(rule.cssRules as CSSRuleList, isDark);
  }
}

/** Gives the page the theme that its address asks for, and keeps the site around it told of its height. */
export function fitFrame(): void {
  const theme = new URLSearchParams(location.search).get("theme");
  if (theme === "light" || theme === "dark") {
    document.documentElement.style.colorScheme = theme;
    for (const sheet of document.styleSheets) fixTheme(sheet.cssRules, theme === "dark");
  }
  reportHeight();
  // A link must not load a whole page into the frame.
  addEventListener("click", (event) => {
    const link = event.composedPath().find((target) => target instanceof HTMLAnchorElement);
    if (link) link.target = "_blank";
  });
}
