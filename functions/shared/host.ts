import type { Host } from "../../lib/service/run-service.ts";
import { admitLinkToStack, admitToStack, type Deployed } from "./admit.ts";
import { engine, keyring } from "./engine.ts";
import { ExecutionRunner } from "./execution-runner.ts";
import { admitTrigger } from "./marker-buckets.ts";
import { readPins } from "./pins.ts";
import { setting } from "./settings.ts";
import { stepFunctions } from "./step-functions.ts";

export const runner = new ExecutionRunner(stepFunctions, setting("FERRYLINE_STATE_MACHINE_ARN"));

export const host: Host = {
  engine,
  runner,
  keyring,
  unattended: true,
  async admit(job, verifies) {
    admitToStack(job, await deployed(), verifies);
    admitTrigger(job);
  },
  syncTriggers: async (jobName) => (await import("./timers.ts")).syncTimer(host, jobName),
  admitLink: async (link) => admitLinkToStack(link, await deployed()),
};

/** Read each time, so that what a deployment takes away is gone at once. */
async function deployed(): Promise<Deployed> {
  return { stateBucket: setting("FERRYLINE_STATE_BUCKET"), pins: await readPins(engine.store.files) };
}
