import { randomUUID } from "node:crypto";
import { FerrylineError } from "../contracts/errors.ts";
import type { Runner } from "../contracts/runner.ts";
import type { Claim } from "../store/records.ts";
import type { RunStore } from "../store/run-store.ts";

/** A job's runs never overlap. */
export class JobBusyError extends FerrylineError {
  constructor(jobName: string, { runId }: Claim) {
    super("refused", `Job ${jobName} is already running as ${runId}. Wait for it, or end it: ferryline stop ${runId}`);
  }
}

/** Whether a slot is under way: it has no outcome, and its driver is not known to be gone. */
export async function isLive(store: RunStore, runner: Runner, claim: Claim): Promise<boolean> {
  if (claim.driver === null || (await store.run(claim.runId).outcome(claim.slot))) return false;
  return runner.isAlive(claim.driver, claim.claimedAt);
}

export interface SlotRequest {
  jobName: string;
  runId: string;
  /** False to take the slot only so that nothing else can. */
  driven: boolean;
  /** Throws if the slot may not follow this one, which has ended. */
  mayFollow?(previous: Claim): void;
  /** For a claim that a twin may have made. It is asked after the slots are read, and given the one that is live. */
  alreadyClaimed?(live: Claim | undefined): Promise<Claim | undefined>;
}

/** Takes a job's next slot, which is what keeps two runs of one job from being under way at once. */
export async function claimSlot(store: RunStore, runner: Runner, request: SlotRequest): Promise<Claim> {
  const { jobName, runId } = request;
  const slots = store.slotsOf(jobName);
  for (;;) {
    const taken = await slots.length();
    const previous = taken === 0 ? undefined : await slots.at(taken - 1).require();
    const live = previous && (await isLive(store, runner, previous)) ? previous : undefined;
    const claimed = await request.alreadyClaimed?.(live);
    if (claimed) return claimed;
    if (live) throw new JobBusyError(jobName, live);
    if (previous) request.mayFollow?.(previous);

    const ref = { runId, slot: taken + 1 };
    const driver = request.driven ? runner.identify(ref) : null;
    const claim: Claim = { ...ref, driver, claimedAt: new Date().toISOString(), nonce: randomUUID() };
    if ((await slots.at(taken).create(claim)).nonce === claim.nonce) return claim;
  }
}
