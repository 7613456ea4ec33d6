import pMap from "p-map";
import { toFailure } from "../../contracts/errors.ts";
import { seriesOf } from "../../job/verification.ts";
import { expiredMark, expiringMark, expiringRunIds, keyMark, waitingMark, withdrawnMark } from "../../store/marks.ts";
import type { RunStore } from "../../store/run-store.ts";
import { newRunId } from "../starting.ts";
import type { Problem } from "../sweep.ts";

const RUNS_AT_ONCE = 8;

/**
 * Removes the runs that ended before a time. A job's slots and cursors stay, as does the run that has its last slot,
 * by which the next start knows that the job is idle. Starts on no further run after `until`.
 */
export async function expireRuns(store: RunStore, before: Date, until = Infinity): Promise<Problem[]> {
  const firstKept = newRunId(before);
  const old = (await store.runIds()).filter((runId) => runId < firstKept).reverse();
  const halfGone = new Set(await expiringRunIds(store));
  const lastSlots = new Map<string, number>();
  const attempt = async (runId: string): Promise<Problem[]> => {
    try {
      if (Date.now() < until && (halfGone.has(runId) || (await condemn(store, runId, before, lastSlots)))) {
        await store.run(runId).remove();
        await expiringMark(store, runId).remove();
      }
      return [];
    } catch (error) {
      return [{ runId, error: toFailure(error).message }];
    }
  };
  const problems = await pMap(new Set([...halfGone, ...old]), attempt, { concurrency: RUNS_AT_ONCE });
  const note = async ([jobName, slot]: [string, number]): Promise<void> => {
    const mark = expiredMark(store, jobName);
    if (slot > ((await mark.get()) ?? 0)) await mark.replace(slot);
  };
  await pMap(lastSlots, note, { concurrency: RUNS_AT_ONCE });
  return problems.flat();
}

/** False for a run that must stay. `lastSlots` gets the highest slot that goes, for each job. */
async function condemn(store: RunStore, runId: string, before: Date, lastSlots: Map<string, number>): Promise<boolean> {
  const run = store.run(runId);
  const { job, key } = await run.record.require();
  const jobName = seriesOf(job);
  if ((await store.openMark(jobName, runId).get()) ?? (await waitingMark(store, jobName, runId).get())) return false;
  const { slot, claimedAt } = await run.lastClaim();
  const endedAt = (await run.outcome(slot))?.endedAt ?? (await run.withdrawn.get()) ?? claimedAt;
  if (new Date(endedAt) >= before || (await store.slotsOf(jobName).last())?.runId === runId) return false;

  // A key that outlived its run would bring the run back. One that an earlier try freed may be another run's by now.
  const keyed = key === undefined ? undefined : keyMark(store, jobName, key);
  if ((await keyed?.get())?.runId === runId) await keyed!.remove();
  if (slot === 0) await withdrawnMark(store, jobName, runId).remove();
  lastSlots.set(jobName, Math.max(slot, lastSlots.get(jobName) ?? 0));
  await expiringMark(store, runId).create(true);
  return true;
}
