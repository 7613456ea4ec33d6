import { toFailure } from "../contracts/errors.ts";
import type { SlotRef } from "../contracts/runner.ts";
import { abandon } from "../engine/discard.ts";
import { seriesOf } from "../job/verification.ts";
import { waitingMark } from "../store/marks.ts";
import type { Host } from "./run-service.ts";
import { isLive } from "./slots.ts";
import { entrust } from "./starting.ts";
import { briefDeadline, discardRun } from "./stopping.ts";

const KEEP_STAGED_MILLISECONDS = 7 * 24 * 60 * 60 * 1000;

/** For a slot whose driver has just been seen to end: gives it an outcome if it has none, and frees its source. */
export async function releaseSlot(host: Host, ref: SlotRef, stopped: boolean): Promise<void> {
  await abandon(host.engine, ref, briefDeadline(), stopped);
}

export interface Problem {
  runId?: string;
  error: string;
}

export interface SweepOptions {
  /** Leave alone whatever can still be resumed, so that a crashed run's snapshot is there for it. */
  spareResumable?: boolean;
  /** Starts on no further run after this time. */
  until?: number;
}

/** Releases what runs without a driver hold, and discards staged work after seven days. Answers what went wrong. */
export async function sweep(host: Host, options: SweepOptions = {}): Promise<Problem[]> {
  const { store } = host.engine;
  const problems: Problem[] = [];
  for (const runId of await store.openRunIds()) {
    if (Date.now() > (options.until ?? Infinity)) break;
    try {
      const run = store.run(runId);
      const record = await run.record.get();
      // A run that waited is not abandoned for a start that died halfway.
      if (!record || (await waitingMark(store, seriesOf(record.job), runId).get())) continue;
      const claim = await run.lastClaim();
      const outcome = await run.outcome(claim.slot);
      const lastActive = outcome?.endedAt ?? claim.claimedAt;
      const expired = Date.now() - Date.parse(lastActive) > KEEP_STAGED_MILLISECONDS;
      const spared = options.spareResumable && !expired && !(await run.isSpent());
      if (spared || (await isLive(store, host.runner, claim))) continue;
      // Its start may have died before it did this.
      if (!outcome) await entrust(host, claim);
      if (expired) await discardRun(host, runId, "it was left for seven days");
      else await releaseSlot(host, claim, false);
    } catch (error) {
      problems.push({ runId, error: toFailure(error).message });
    }
  }
  return problems;
}
