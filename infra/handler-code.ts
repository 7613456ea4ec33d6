import { rmSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { Stage } from "aws-cdk-lib";
import { Code } from "aws-cdk-lib/aws-lambda";
import type { Construct } from "constructs";
import { buildSync } from "esbuild";
import { bundleOptions } from "./bundle-options.ts";

const HANDLERS = ["coordinator", "worker", "janitor", "control", "api"] as const;

export type HandlerName = (typeof HANDLERS)[number];

/** One asset for all handlers, with the SDK in it. `NodejsFunction` cannot make lazy chunks, and may want Docker. */
export function handlerCode(scope: Construct): Code {
  const outdir = resolve(Stage.of(scope)!.outdir, "ferryline-handlers");
  rmSync(outdir, { recursive: true, force: true });
  buildSync({
    ...bundleOptions,
    // A checkout has TypeScript here, and an installed package has JavaScript.
    entryPoints: HANDLERS.map((name) => `./functions/${name}${extname(import.meta.filename)}`),
    absWorkingDir: join(import.meta.dirname, ".."),
    outdir,
    outExtension: { ".js": ".mjs" },
    target: "node24",
    // Names stay, for stack traces.
    minifySyntax: true,
  });
  return Code.fromAsset(outdir);
}
