import type { BuildOptions } from "esbuild";

/** What the bundles of the CLI and of the functions have in common. */
export const bundleOptions = {
  bundle: true,
  platform: "node",
  format: "esm",
  // Lazy chunks: a job loads only its own drivers.
  splitting: true,
  // Bundled CommonJS dependencies call `require`, which an ES module lacks.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  // Inlines constants into the hot loops and leaves less to parse. Names stay, for stack traces.
  minifySyntax: true,
  // Node 20 has no `navigator`, and pg then loads all of `fetch` to find out where it runs.
  define: { navigator: JSON.stringify({ userAgent: "Node.js" }) },
  // Optional native parts, which their packages do without.
  external: ["pg-native", "cpu-features", "*.node"],
  logLevel: "warning",
} satisfies BuildOptions;
