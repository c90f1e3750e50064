// embed.js. docs/embedding.md has its tag's attributes.

import type { IndexedScenario } from "../generated/export";
import { boxOf, type CodeBlock, codeBlocks, hydrated, prompt } from "./blocks";
import { Export } from "./data";
import { Example } from "./Example";
import { findMatches } from "./match";
import { mount } from "./shadow";
import { sizeFrames } from "./sizing";

/** Shared by every copy of this script on the page. */
interface Registry {
  scripts: Set<string>;
  blocks: WeakSet<Element>;
}

const page = globalThis as { [key: symbol]: Registry | undefined };
const registryKey = Symbol.for("lockstep.embed");
const registry = page[registryKey] ?? { scripts: new Set(), blocks: new WeakSet() };
page[registryKey] = registry;

const tags = 'script[src*="embed.js"]';
/** Tells the copies that are already running of one more tag. */
const tagEvent = "lockstep:tag";

/** A prompt, or the SQL of a worker. A page with neither fetches nothing. */
const mayHoldSteps = /\w> |\b(select|insert|update|delete|merge|call|begin|lock)\b/i;

function warn(error: unknown): void {
  console.warn("Lockstep left examples as plain text:", error);
}

function playBlocks(tag: HTMLScriptElement): void {
  const from = new Export(tag.src);
  const players = new Map<Element, { key: string; remove(): void }>();
  // A site's configuration and its template may each add a tag, and only one of them may have attributes.
  let { server, theme } = tag.dataset;

  const play = async ({ pre, text }: CodeBlock, scenario: IndexedScenario, index: number, key: string) => {
    const run = await from.run(scenario);
    if (registry.blocks.has(pre) || !pre.isConnected) return;
    const box = boxOf(pre);
    const example = <Example run={run} index={index} text={text} server={server} from={from} />;
    const unmount = mount(example, (host) => box.after(host), theme);
    const { display } = box.style;
    // A worker's code stays in sight, since its player shows only a step at a time.
    if (prompt.test(text)) box.style.setProperty("display", "none", "important");
    registry.blocks.add(pre);
    const remove = () => {
      unmount();
      box.style.display = display;
      registry.blocks.delete(pre);
      players.delete(pre);
    };
    players.set(pre, { key, remove });
  };

  const scan = async () => {
    for (const { src, dataset } of document.querySelectorAll<HTMLScriptElement>(tags)) {
      // Other products have an embed.js too.
      if (!registry.scripts.has(src) && src.split("?")[0] !== tag.src.split("?")[0]) continue;
      server ??= dataset.server;
      theme ??= dataset.theme;
    }
    const hasSteps = [...document.querySelectorAll("pre")].some((pre) => mayHoldSteps.test(pre.textContent));
    const files = hasSteps ? await from.files() : [];
    await hydrated();
    const found = findMatches(hasSteps ? codeBlocks() : [], files).flatMap(({ scenario, blocks }) =>
      blocks.map((block, index) => ({ block, scenario, index, key: `${scenario.run} ${index} ${server} ${theme}` })),
    );
    for (const [pre, player] of players) {
      if (!found.some(({ block, key }) => block.pre === pre && key === player.key)) player.remove();
    }
    const waiting = found.filter(({ block }) => !registry.blocks.has(block.pre));
    await Promise.all(waiting.map(({ block, scenario, index, key }) => play(block, scenario, index, key)));
  };

  // Some sites change pages without loading one. Scans take turns, so that each sees what the last one did.
  let scans = scan().catch(warn);
  const scanAgain = () => {
    scans = scans.then(scan).catch(warn);
  };
  addEventListener(tagEvent, scanAgain);
  const holdsCode = (node: Node) => node instanceof Element && node.matches("pre, :has(pre)");
  new MutationObserver((changes) => {
    const hasChanged = changes.some((change) => [...change.addedNodes, ...change.removedNodes].some(holdsCode));
    if (hasChanged) scanAgain();
  }).observe(document.documentElement, { childList: true, subtree: true });
}

// A tag with type="module" is not the current script.
const tag = document.currentScript ?? document.querySelector(tags);
if (tag instanceof HTMLScriptElement && tag.src && !registry.scripts.has(tag.src)) {
  const isFirst = registry.scripts.size === 0;
  registry.scripts.add(tag.src);
  const start = () => {
    if (isFirst) sizeFrames();
    playBlocks(tag);
  };
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", start);
  else start();
}
dispatchEvent(new Event(tagEvent));
