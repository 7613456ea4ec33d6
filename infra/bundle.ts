import { extname, join } from "node:path";
import { buildSync } from "esbuild";
import { bundleOptions } from "./bundle-options.ts";

/** `entries` are modules of one folder, from the package's root and with no extension. Each becomes `NAME.mjs`. */
export function bundle(entries: string[], outdir: string, target: string): void {
  buildSync({
    ...bundleOptions,
    // A checkout has TypeScript here, and an installed package has JavaScript.
    entryPoints: entries.map((entry) => `./${entry}${extname(import.meta.filename)}`),
    absWorkingDir: join(import.meta.dirname, ".."),
    outdir,
    outExtension: { ".js": ".mjs" },
    target,
  });
}
