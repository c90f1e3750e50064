import { createHash } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { minify } from "terser";

const target = ["chrome114", "firefox125", "safari17"];
const common = { bundle: true, minify: true, target, logLevel: "warning", write: false };

/** Calls of `h` are smaller than the automatic runtime's, and embed.js and a lesson have budgets. */
export const smallJsx = {
  tsconfigRaw: { compilerOptions: { strict: true, jsx: "react", jsxFactory: "h", jsxFragmentFactory: "Fragment" } },
  inject: ["preact"],
};

/** Variables that no script sets are for the style sheet alone, so it needs none that it does not read. */
function withShortVariables(whole) {
  const css = whole.replace(/(?<=[{;])(--[\w-]+):[^;}]*;?/g, (text, name) =>
    whole.includes(`var(${name}`) ? text : "",
  );
  const names = new Map(["--lanes", "--left", "--span", "--level"].map((name) => [name, name]));
  const shorten = (name) => names.get(name) ?? names.set(name, `--${names.size.toString(36)}`).get(name);
  return css.replace(/(--[a-z][\w-]*)(: )?/g, (_, name, colon) => shorten(name) + (colon ? ":" : ""));
}

async function styles(entry) {
  const { outputFiles } = await build({ ...common, entryPoints: [`../static/css/${entry}`] });
  return (
    outputFiles[0].text
      // The page's rules reach the host element, and could set its variables.
      .replaceAll(":root,:host", ".player")
      // Only the site's panels cast a shadow.
      .replace(/--shadow:[^;}]*;?/g, "")
      // A rem is the page's to set, and themes set it to anything from 10 to 20 px.
      .replace(/(\d*\.?\d+)rem\b/g, (_, rems) => `${Math.round(rems * 16)}px`)
      .replace(/, | \/ (?![^(;}]*\))/g, (separator) => separator.trim())
      // Files that follow each other in one layer need it only once.
      .replace(/@layer (\w+)\{((?:(?!@layer).)*\}@layer \1\{)+/g, (text, name) =>
        text.replaceAll(`}@layer ${name}{`, ""),
      )
  );
}

// Names of our own that are safe to shorten: no frame, stored value or DOM interface has them.
const ownNames = `snapshot outputs contested waitedMs placeInLine noticeLine dismissNotice pendingOp startOver
  ownSessions highlightedTurns isHighlighted isLeftRunning isUncommitted isPending isFinished isOnScript
  marksTyped scriptName earlierRows upcoming onFocusLock fingerprint mayBeOurs wasWaiting isWaiting showsRow besideRow nowLabel
  cards since pausedAt pausedTurn isRunning isClosed onFrame onDrop succeeded subscribe shown isPast isBusy isOff boxRef
  lanes initial onRun edges victim isRaw layout onCancel onSelect progress isBlocked isFinishing isNext onDismiss
  useText depth unsent slowed isWritten reached isShown goTo act view cells tone card lane words started rank total
  prompt change start replay ready cancel report limit unqueue was wait
  socket received retry connect receive lose showReceived showRefusal isReachable keepsSocket failOpening later
  printed settled done`;

const dist = "../static/dist";

/** Gives the code, and the names that it has shortened. */
async function bundle(entry, options) {
  const { outputFiles, mangleCache } = await build({
    ...common,
    entryPoints: [`src/embed/${entry}`],
    format: "iife",
    ...smallJsx,
    mangleProps: new RegExp(`^(${ownNames.split(/\s+/).join("|")})$`),
    mangleCache: {},
    ...options,
  });
  // Terser takes another 2.5% off what esbuild leaves.
  const { code } = await minify(outputFiles[0].text, {
    ecma: 2020,
    module: options.format === "esm",
    compress: { passes: 3, unsafe_arrows: true, pure_getters: true, unsafe_methods: true, unsafe: true },
  });
  return { code: `${code}\n`, mangleCache };
}

// embed.js and its live part share short names, so the part is named by its content: no cache can pair two builds.
const live = await bundle("live.ts", { format: "esm" });
const liveScript = `embed-live-${createHash("sha256").update(live.code).digest("hex").slice(0, 8)}.js`;
for (const name of readdirSync(dist)) if (name.startsWith("embed-live-")) rmSync(`${dist}/${name}`);
writeFileSync(`${dist}/${liveScript}`, live.code);

const embedCSS = withShortVariables(await styles("player.css"));
const embed = await bundle("script.tsx", {
  mangleCache: live.mangleCache,
  define: { PLAYER_CSS: JSON.stringify(embedCSS), LIVE_SCRIPT: JSON.stringify(liveScript) },
});
writeFileSync(`${dist}/embed.js`, embed.code);

// A frame's footer is styled by the page, with the variables that it inherits from the player.
const frame = await bundle("frame.tsx", { define: { PLAYER_CSS: JSON.stringify(await styles("whole-player.css")) } });
writeFileSync(`${dist}/frame.js`, frame.code);
