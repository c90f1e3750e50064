import { EditorView } from "@codemirror/view";

/** The page's style sheets do not reach into a shadow root, but its variables and its font do. */
export const theme = EditorView.theme({
  "&": { height: "100%", maxHeight: "inherit" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "inherit", lineHeight: "inherit", scrollbarWidth: "thin" },
  ".cm-content": { padding: "0.65rem 0", caretColor: "var(--ink)" },
  ".cm-line": { padding: "0 0.5rem 0 1px" },
  ".cm-placeholder": { color: "var(--mute)", fontFamily: "var(--sans)", fontSize: "0.8125rem" },
  ".cm-gutters": { border: "0", background: "none", color: "var(--mute)", fontSize: "0.6875rem" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.4rem", padding: "0 0.7rem 0 0.3rem" },

  ".cm-keyword, .cm-command, .cm-heading": { fontWeight: "700" },
  ".cm-comment, .cm-output": { color: "var(--mute)" },
  ".cm-literal": { color: "var(--literal)" },
  ".cm-code, .cm-output": { background: "color-mix(in srgb, var(--paper) 70%, var(--sheet))" },
  ".cm-prompt": { color: "var(--session)", fontWeight: "700" },
  ".cm-up-next": { boxShadow: "-3px 0 var(--ink)" },

  ".cm-lintRange, .cm-lintRange-error, .cm-lintRange-warning": {
    padding: "0",
    backgroundImage: "none",
    textDecoration: "underline",
    textDecorationStyle: "wavy",
    textDecorationColor: "var(--error)",
    textDecorationSkipInk: "none",
    textUnderlineOffset: "0.25em",
  },
  ".cm-diagnostic": { maxWidth: "24rem", padding: "0.4rem 0.7rem", border: "0", fontFamily: "var(--sans)" },
  ".cm-tooltip": {
    overflow: "hidden",
    border: "1px solid var(--edge)",
    borderRadius: "var(--radius)",
    background: "var(--sheet)",
    boxShadow: "var(--shadow)",
    fontSize: "0.8125rem",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    maxWidth: "min(40rem, 100vw - 1rem)",
    maxHeight: "none",
    fontFamily: "inherit",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "0.3rem 0.7rem", lineHeight: "1.2rem" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": { background: "var(--ink)", color: "var(--paper)" },
  ".cm-completionMatchedText": { fontWeight: "700", textDecoration: "none" },
  ".cm-completionDetail": { marginLeft: "1rem", fontFamily: "var(--sans)", fontStyle: "normal", opacity: "0.8" },
});

/** The page's layer of tokens, which gives each `.lane-N` its colour, for a shadow root to adopt. */
export function laneColours(): CSSStyleSheet {
  const ownSheets = [...document.styleSheets].filter((sheet) => sheet.href?.startsWith(location.origin));
  const rules = ownSheets.flatMap((sheet) => [...sheet.cssRules]);
  const tokens = rules.filter((rule) => rule instanceof CSSLayerBlockRule && rule.name === "tokens");
  const copy = new CSSStyleSheet();
  copy.replaceSync(tokens.map((rule) => rule.cssText).join("\n"));
  return copy;
}
