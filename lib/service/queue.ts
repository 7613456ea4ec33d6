// Starts that may be repeated, and runs that wait their turn. Whoever comes next finishes a start that died halfway.
import { FerrylineError } from "../contracts/errors.ts";
import type { SlotRef } from "../contracts/runner.ts";
import { DRIVER_GONE } from "../engine/discard.ts";
import { seriesOf } from "../job/verification.ts";
import { keyMark, waitingMark, waitingRunIds, withdrawnMark } from "../store/marks.ts";
import type { RunRecord } from "../store/records.ts";
import type { Host } from "./run-service.ts";
import { claimSlot, isLive, JobBusyError } from "./slots.ts";
import { beginAtOnce, close, enter, entrust, launch } from "./starting.ts";

/** Answers slot 0 for a run that has none yet. */
export async function beginOnce(host: Host, proposed: RunRecord, queue = false): Promise<SlotRef> {
  const { store } = host.engine;
  const jobName = seriesOf(proposed.job);
  const waits = queue && host.unattended;
  const mark = proposed.key === undefined ? undefined : keyMark(store, jobName, proposed.key);
  // Nothing overtakes the runs that wait.
  if (host.unattended && !waits) await startWaiting(host, jobName);
  if (!waits && !mark) return beginAtOnce(host, proposed);

  if (!waits) {
    // A start that is refused leaves its key free. The key is read last, since the busy slot may be its twin's.
    const last = await store.slotsOf(jobName).last();
    if (last && (await isLive(store, host.runner, last)) && !(await mark!.get())) throw new JobBusyError(jobName, last);
  }
  const record = (await mark?.create({ ...proposed, waits })) ?? { ...proposed, waits };
  const { runId } = record;
  if (record.asked !== proposed.asked) {
    const cause = `This key started run ${runId} of ${jobName}, with other variables or another planned time`;
    throw new FerrylineError("refused", `${cause}. Use a new key.`);
  }
  if (!record.waits && !waits) return setGoing(host, record);

  const run = store.run(runId);
  await waitingMark(store, jobName, runId).create(record);
  await run.record.create(record);
  // The run is safe by now, and the janitor tries again.
  await startWaiting(host, jobName).catch(() => undefined);
  return { runId, slot: (await run.claims())[0]?.slot ?? 0 };
}

/** Starts the oldest of a job's waiting runs, unless the job is running. */
export async function startWaiting(host: Host, jobName: string): Promise<void> {
  const { store } = host.engine;
  for (const runId of await waitingRunIds(store, jobName)) {
    const mark = waitingMark(store, jobName, runId);
    const record = await mark.get();
    if (!record) continue;
    const run = store.run(runId);
    await run.record.create(record);
    try {
      const isWithdrawn = (await run.withdrawn.get()) && (await run.claims()).length === 0;
      const ref = isWithdrawn ? undefined : await setGoing(host, record);
      if (isWithdrawn) await withdrawnMark(store, jobName, runId).create(true);
      await mark.remove();
      if (ref && !(await run.outcome(ref.slot))) return;
    } catch (error) {
      if (error instanceof JobBusyError) return;
      throw error;
    }
  }
}

/** Gives a run its first slot and a driver, or finds that it has them. */
async function setGoing(host: Host, record: RunRecord): Promise<SlotRef> {
  const { store } = host.engine;
  const { runId } = record;
  const [run, jobName] = [store.run(runId), seriesOf(record.job)];
  const claim = await claimSlot(store, host.runner, {
    jobName,
    runId,
    driven: true,
    alreadyClaimed: async (live) => (await run.claims())[0] ?? (live?.runId === runId ? live : undefined),
  });
  const ref = { runId, slot: claim.slot };
  if (await run.outcome(claim.slot)) return ref;

  // A run that waited can be found already, so it must have its claim before it counts as open.
  await run.claim(claim.slot).create(claim);
  await enter(host, record, claim);
  // `withdraw` takes these two steps in the other order, so one of the two sees the other.
  if (await run.withdrawn.get()) {
    await close(host, ref, { status: "stopped" });
    return ref;
  }
  const isOvertaken = (await store.slotsOf(jobName).at(claim.slot).get()) !== undefined;
  // Without `launch`, only the process that claimed a slot drives it.
  if (isOvertaken || (!host.runner.launch && !(await isLive(store, host.runner, claim)))) {
    await close(host, ref, { status: "failed", failure: { kind: "transient", message: DRIVER_GONE } });
    return ref;
  }
  return launch(host, ref);
}

/** Stops a run that had no slot. False when it has just got one. */
export async function withdraw(host: Host, { runId, job }: RunRecord): Promise<boolean> {
  const { store } = host.engine;
  const run = store.run(runId);
  if (!(await run.withdrawn.get())) await entrust(host, { runId, slot: 0 });
  await run.withdrawn.create(new Date().toISOString());
  if ((await run.claims()).length > 0) return false;
  await withdrawnMark(store, seriesOf(job), runId).create(true);
  await waitingMark(store, seriesOf(job), runId).remove();
  return true;
}
