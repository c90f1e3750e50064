import { useLayoutEffect, useRef } from "preact/hooks";
import type { Lane } from "../stage/lanes";

/** Words that follow a session called A, and never the article. */
const followers = [
  "is|was|has|had|and|or|did|can|cannot|could|will|would|must|may|now|still|then|also|never|already",
  "got|took|held|made|sent|asked|ran|wrote|saw|meant",
  String.raw`(?!sales|series|news)\w+[^\Wsui]s`,
];
const afterName = new RegExp(String.raw`^(?:[^\w\s]|\s+(?:${followers.join("|")})\b)`);

/** A lone capital is a session's name, unless it could be the article that starts a sentence. */
function isName(letter: string, before: string, after: string): boolean {
  const startsSentence = /(?:^|[.!?:]\s)\s*$/.test(before);
  return letter !== "A" || !startsSentence || afterName.test(after);
}

/** Turns the one-letter names of sessions into their badges. */
function addBadges(root: HTMLElement, lanes: Lane[]): void {
  for (const block of root.querySelectorAll("p, li")) {
    let before = "";
    for (const node of [...block.childNodes]) {
      const text = node.textContent ?? "";
      const pieces = node instanceof Text ? text.split(/(?<![\w-])([A-HJ-Z])(?![\w-])/) : [];
      const parts = pieces.map((piece, index) => {
        const lane = lanes.find(({ name, initial }) => name === piece && initial === piece);
        if (!lane || !isName(piece, before + pieces.slice(0, index).join(""), pieces[index + 1] ?? "")) return piece;
        return Object.assign(document.createElement("span"), {
          className: `badge lane-${lane.index}`,
          textContent: piece,
        });
      });
      if (parts.length > 1) node.replaceWith(...parts);
      before += text;
    }
  }
}

/** As GitHub makes it. */
function anchorOf(heading: Element): string {
  return heading.textContent
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, "")
    .replaceAll(" ", "-");
}

/** A link to `#heading` scrolls there, and leaves the address alone: in the playground, its fragment holds the scenario. */
function keepLinksInPage(root: HTMLElement): void {
  for (const link of root.querySelectorAll<HTMLAnchorElement>('a[href^="#"]')) {
    const wanted = link.hash.toLowerCase();
    link.href = location.href;
    link.onclick = (event) => {
      event.preventDefault();
      const headings = root.closest("section")?.querySelectorAll("h1, h2, h3, h4, h5, h6") ?? [];
      [...headings].find((heading) => encodeURI(`#${anchorOf(heading)}`).toLowerCase() === wanted)?.scrollIntoView();
    };
  }
}

export function Prose({ html, lanes, isCurrent }: { html: string; lanes: Lane[]; isCurrent: boolean }) {
  const root = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!root.current) return;
    addBadges(root.current, lanes);
    keepLinksInPage(root.current);
  }, [html]);
  // The server rendered this HTML, and escaped the author's own tags.
  return <div class={isCurrent ? "prose current" : "prose"} ref={root} dangerouslySetInnerHTML={{ __html: html }} />;
}

export function Phrase({ html }: { html: string }) {
  // The server rendered this HTML, and escaped the author's own tags.
  return <span ref={(root) => void (root && keepLinksInPage(root))} dangerouslySetInnerHTML={{ __html: html }} />;
}
