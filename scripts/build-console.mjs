// Builds the console's page, with its libraries, into dist/console.
import { rm } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "dist/console";

await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: ["console/main.tsx", "console/index.html", "console/icon.svg"],
  outdir,
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  format: "esm",
  // The editor's libraries are half of the page, and most visits only look at runs.
  splitting: true,
  minify: true,
  target: "es2023",
  logLevel: "warning",
});
