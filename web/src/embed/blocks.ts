// A page's code blocks, as they were before a generator dressed them up.

export interface CodeBlock {
  pre: HTMLElement;
  text: string;
  /** Empty for a blank block. */
  fingerprint: string;
  /** It may be steps or a setup, going by its looks. */
  mayBeOurs: boolean;
}

/** What highlighters and themes add to the code: line numbers and buttons. */
const trimmings =
  'button, .ln, .lnt, .lineno, .linenos, .line-number, [style*="user-select:none"], [style*="user-select: none"]';

export const prompt = /^\s*\w+> /m;

function textOf(node: Node): string {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || node.matches(trimmings)) return "";
  const text = [...node.childNodes].map(textOf).join("");
  return node.matches("br, div") && !text.endsWith("\n") ? `${text}\n` : text;
}

/** A comment that Docusaurus or VitePress acts on, and takes out of the page. Other generators leave it in. */
const highlightMark = /--[ \t]*(?:highlight-(?:next-line|start|end)|\[!code [^\]]*\])[ \t\r]*$/;

/** 64-bit FNV-1a, because a page on plain http has no crypto.subtle. server/export/code.go computes the same. */
function fingerprintOf(text: string): string {
  const lines = text.split("\n").map((line) =>
    line
      .replace(highlightMark, "")
      .match(/[^ \t\r\u00a0]+/g)
      ?.join(" "),
  );
  const bytes = new TextEncoder().encode(lines.filter(Boolean).join("\n"));
  let hash = 0xcbf29ce484222325n;
  for (const byte of bytes) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return bytes.length > 0 ? hash.toString(16).padStart(16, "0") : "";
}

/** Docusaurus reports an error and draws its page anew if anything is added before React has taken it over. */
export function hydrated(): Promise<void> {
  const root = document.documentElement;
  return new Promise((resolve) => {
    const check = () => {
      if (root.dataset.hasHydrated === "false") requestAnimationFrame(check);
      else resolve();
    };
    check();
  });
}

export function codeBlocks(): CodeBlock[] {
  return [...document.querySelectorAll("pre")].flatMap((pre) => {
    const text = textOf(pre);
    const isGutter = /^[\d\s]*$/.test(text) && /\d/.test(pre.textContent);
    if (isGutter || pre.querySelector("pre")) return [];
    const isMarked = pre.matches('[class*="lockstep"], :has([class*="lockstep"])');
    const mayBeOurs = isMarked || prompt.test(text) || /^\s*(create|insert|alter)\s/im.test(text);
    return { pre, text, fingerprint: fingerprintOf(text), mayBeOurs };
  });
}

/**
 * A player stands inside a frame that has a title, and inside VitePress's, whose tabs count their children.
 * These rules clear the frame around it: colours, line numbers, and a copy button that would cover the player's own.
 */
const clearedFrames = `
.theme-code-block:has(lockstep-player), .vp-doc div:has(> pre[style*=none] + lockstep-player) {
  color: inherit !important; background: none !important; box-shadow: none; padding: 0 !important }
.vp-doc div:has(> pre[style*=none] + lockstep-player) > :is(.copy, .lang, .line-numbers-wrapper),
.highlighttable:has(pre[style*=none] + lockstep-player) .linenos { display: none }`;

let frameSheet: CSSStyleSheet | undefined;

function clearFrames(): void {
  if (frameSheet) return;
  frameSheet = new CSSStyleSheet();
  frameSheet.replaceSync(clearedFrames);
  document.adoptedStyleSheets.push(frameSheet);
}

/** What a player takes the place of: the block with the frame that its generator drew around it, less any title. */
export function boxOf(pre: HTMLElement): HTMLElement {
  clearFrames();
  const frame =
    pre.closest<HTMLElement>("div.highlighter-rouge") ??
    pre.closest<HTMLElement>(":is(div, figure):is(.highlight, .codehilite, .sourceCode, .theme-code-block)");
  if (frame?.querySelector('[class*="codeBlockTitle"]')) return pre.parentElement ?? pre;
  const holdsMore =
    frame?.querySelector("p, h1, h2, h3, .filename") || (frame?.querySelectorAll("pre").length ?? 0) > 2;
  return frame && !holdsMore ? frame : pre;
}
