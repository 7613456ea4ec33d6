// Tries a deployed stack: npm run smoke -- --stack NAME [--link NAME]
import { parseArgs } from "node:util";
import { stackBackend } from "../../cli/stack/backend.ts";
import { toFailure } from "../../lib/contracts/errors.ts";
import { lookingSteps } from "./looking.ts";
import { Playground } from "./playground.ts";
import { runningSteps } from "./running.ts";
import { Skipped, type Step } from "./step.ts";

const USAGE = "Usage: npm run smoke -- --stack NAME [--link S3-LINK] [--api URL]";

async function attempt([title, work]: Step): Promise<void> {
  try {
    console.log(`ok       ${title}: ${await work()}`);
  } catch (error) {
    console.log(`${error instanceof Skipped ? "skipped" : "FAILED "}  ${title}: ${toFailure(error).message}`);
    if (!(error instanceof Skipped)) process.exitCode = 1;
  }
}

try {
  const text = { type: "string" } as const;
  const { stack, link, api } = parseArgs({ options: { stack: text, link: text, api: text } }).values;
  if (stack === undefined) throw new Error(USAGE);
  const backend = await stackBackend(stack);
  for (const step of lookingSteps(stack, backend.operations, api)) await attempt(step);
  if (link === undefined) {
    console.log("skipped  runs, markers and schedules: name an S3 link that they may write to with --link NAME");
  } else {
    const playground = await Playground.open(backend, link);
    for (const step of runningSteps(playground)) await attempt(step);
    await attempt(["tidying up", () => playground.close()]);
  }
} catch (error) {
  console.error(toFailure(error).message);
  process.exitCode = 2;
}
