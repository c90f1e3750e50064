import { build } from "esbuild";

await build({
  entryPoints: { lesson: "src/lesson/main.tsx", site: "../static/css/site.css" },
  outdir: "../static/dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome114", "firefox125", "safari17"],
  external: ["*.woff2"],
  logLevel: "warning",
});
