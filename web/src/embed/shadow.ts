// The player's own piece of a page: a shadow root that no style enters or leaves.

import { type ComponentChild, render } from "preact";
import { guardRepeats } from "../ui/clicks";

/** static/css/player.css, put here by build-embed.js. */
declare const PLAYER_CSS: string;

const sheets = new Map<boolean, CSSStyleSheet>();

/** A constructed sheet needs no leave from the page's Content-Security-Policy. */
function sheetFor(isDark: boolean): CSSStyleSheet {
  let sheet = sheets.get(isDark);
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(PLAYER_CSS.replace(/\(prefers-color-scheme: ?dark\)/g, isDark ? " all" : " not all"));
    sheets.set(isDark, sheet);
  }
  return sheet;
}

let swatch: CanvasRenderingContext2D | null;

/** A page is dark where its text is light, whatever the system prefers. A canvas reads any notation of colour. */
function isOnDark(element: Element): boolean {
  swatch ??= document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  if (!swatch) return false;
  swatch.clearRect(0, 0, 1, 1);
  swatch.fillStyle = getComputedStyle(element).color;
  swatch.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = swatch.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140;
}

/** Renders into a new element, which `place` puts in the page. Gives the means to remove it. */
export function mount(content: ComponentChild, place: (host: HTMLElement) => void, theme?: string): () => void {
  const host = document.createElement("lockstep-player");
  const root = host.attachShadow({ mode: "open" });
  place(host);

  const paint = () => {
    const isDark = theme === "dark" || (theme !== "light" && isOnDark(host.parentElement ?? host));
    if (root.adoptedStyleSheets[0] !== sheetFor(isDark)) root.adoptedStyleSheets = [sheetFor(isDark)];
  };
  const listening = new AbortController();
  const { signal } = listening;
  const themeSwitch = new MutationObserver(paint);
  for (let above = host.parentElement; above; above = above.parentElement) {
    themeSwitch.observe(above, { attributes: true });
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint, { signal });
  // A theme may fade from one colour to the other, or load another style sheet.
  document.addEventListener("transitionend", (event) => event.propertyName === "color" && paint(), { signal });
  document.addEventListener("load", paint, { signal, capture: true });
  paint();

  // From outside, typing in a shadow root looks like a press of the page's own shortcuts.
  // The arrows are for steps, and would turn the page in mdBook and Sphinx.
  const isOurs = ({ target, key }: KeyboardEvent) => target instanceof HTMLTextAreaElement || key.startsWith("Arrow");
  for (const type of ["keydown", "keypress", "keyup"]) {
    root.addEventListener(type, (event) => isOurs(event as KeyboardEvent) && event.stopPropagation());
  }
  guardRepeats(root);
  render(content, root);
  return () => {
    listening.abort();
    themeSwitch.disconnect();
    render(null, root);
    host.remove();
  };
}
