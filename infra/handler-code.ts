import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { Stack, Stage } from "aws-cdk-lib";
import { Code } from "aws-cdk-lib/aws-lambda";
import type { Construct } from "constructs";
import { bundle } from "./bundle.ts";

const HANDLERS = ["coordinator", "worker", "janitor", "starter", "control", "declare", "api"] as const;

export type HandlerName = (typeof HANDLERS)[number];

/** One asset for all handlers, with the SDK in it. `NodejsFunction` cannot make lazy chunks, and may want Docker. */
export function handlerCode(scope: Construct): Code {
  // As for `cdk list`, or when another stack of the app is deployed.
  if (!Stack.of(scope).bundlingRequired) return Code.fromInline("// Not bundled.");
  const outdir = resolve(Stage.of(scope)!.outdir, "ferryline-handlers");
  rmSync(outdir, { recursive: true, force: true });
  bundle(
    HANDLERS.map((name) => `functions/${name}`),
    outdir,
    "node24",
  );
  return Code.fromAsset(outdir);
}
