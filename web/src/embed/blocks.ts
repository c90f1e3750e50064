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

/** 64-bit FNV-1a, because a page on plain http has no crypto.subtle. server/export/code.go computes the same. */
function fingerprintOf(text: string): string {
  const lines = text.split("\n").map((line) => line.match(/[^ \t\r\u00a0]+/g)?.join(" "));
  const bytes = new TextEncoder().encode(lines.filter(Boolean).join("\n"));
  let hash = 0xcbf29ce484222325n;
  for (const byte of bytes) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return bytes.length > 0 ? hash.toString(16).padStart(16, "0") : "";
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

/** The block with the frame that its generator drew around it. */
export function boxOf(pre: HTMLElement): HTMLElement {
  const frame =
    pre.closest<HTMLElement>("div.highlighter-rouge") ??
    pre.closest<HTMLElement>(":is(div, figure):is(.highlight, .codehilite, .sourceCode, .theme-code-block)");
  const holdsMore = frame?.querySelector("p, h1, h2, h3") || (frame?.querySelectorAll("pre").length ?? 0) > 2;
  return frame && !holdsMore ? frame : pre;
}
