import { build } from "esbuild";

const target = ["chrome114", "firefox125", "safari17"];
const common = { bundle: true, minify: true, target, logLevel: "warning" };

const { outputFiles } = await build({ ...common, entryPoints: ["../static/css/player.css"], write: false });
const css = outputFiles[0].text
  // The page's rules reach the host element, and could set its variables.
  .replaceAll(":root,:host", ".player")
  // A rem is the page's to set, and themes set it to anything from 10 to 20 px.
  .replace(/(\d*\.?\d+)rem\b/g, (_, rems) => `${+(rems * 16).toFixed(2)}px`);

await build({
  ...common,
  entryPoints: { embed: "src/embed/script.tsx", frame: "src/embed/frame.tsx" },
  outdir: "../static/dist",
  format: "iife",
  define: { PLAYER_CSS: JSON.stringify(css) },
});
