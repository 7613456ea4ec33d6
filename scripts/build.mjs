// Builds the CLI, the console's page, and the library with its types. `--cli` builds only the first, which is quick.
import { spawnSync } from "node:child_process";
import { mkdir, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";

const { bundleOptions } = await tsImport("../infra/bundle-options.ts", import.meta.url);
const outdir = "dist/cli";
const entries = ["main", "worker-thread"];
const KEEP_OLD_CHUNKS_MILLISECONDS = 60 * 60 * 1000;

// One bundle with lazy chunks starts several times faster than the same modules loaded from node_modules.
const { outputFiles } = await build({
  ...bundleOptions,
  entryPoints: entries.map((name) => `cli/${name}.ts`),
  outdir,
  target: "node20",
  write: false,
});

// The CLI may be running meanwhile, so each file appears whole, and an entry only after the chunks that it names.
const isEntry = ({ path }) => entries.some((name) => path.endsWith(join(outdir, `${name}.js`)));
await mkdir(outdir, { recursive: true });
for (const file of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) {
  const draft = `${file.path}.${process.pid}`;
  await writeFile(draft, file.contents, { mode: isEntry(file) ? 0o755 : 0o644 });
  await rename(draft, file.path);
}

for (const name of await readdir(outdir)) {
  const written = await stat(join(outdir, name)).catch(() => undefined);
  if (written && Date.now() - written.mtimeMs > KEEP_OLD_CHUNKS_MILLISECONDS)
    await rm(join(outdir, name), { force: true });
}

if (!process.argv.includes("--cli")) {
  await import("./build-console.mjs");
  const tsc = fileURLToPath(import.meta.resolve("typescript/bin/tsc"));
  process.exitCode = spawnSync(process.execPath, [tsc, "-p", "tsconfig.build.json"], { stdio: "inherit" }).status ?? 1;
}
