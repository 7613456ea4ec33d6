import type { RunReport } from "../../contracts/report.ts";
import type { SlotRef } from "../../contracts/runner.ts";
import { unannouncedMark } from "../../store/marks.ts";
import { lastProgressOf } from "../logs/logs.ts";
import { reportOf } from "../report.ts";
import type { Host } from "../run-service.ts";

export type Finished = Omit<RunReport, "notes" | "verification"> & { slot: number; group: string };

/** Tells of a slot's end, at least once. False while the slot has not ended. */
export async function announceEnd(host: Host, ref: SlotRef, tell: (end: Finished) => Promise<void>): Promise<boolean> {
  const { store } = host.engine;
  const mark = unannouncedMark(store, ref);
  if (!(await mark.get())) return true;
  const run = store.run(ref.runId);
  const record = await run.record.get();
  // A later slot speaks for the run when that has succeeded, or when a stop came too late to keep it from a slot.
  const isOutdated =
    !record || ((await run.lastClaim()).slot > ref.slot && (ref.slot === 0 || (await run.success.get())));
  if (!isOutdated) {
    const report = await reportOf(store, host.runner, ref.runId, ref.slot);
    if (report.endedAt === null) return false;
    const brief = { ...report, notes: undefined, verification: undefined };
    await tell({ ...brief, slot: ref.slot, group: record.job.group });
  }
  await mark.remove();
  return true;
}

/** How long a slot that has not ended has made no progress, apart from a wait for a marker that its job asks for. */
export async function stalledSeconds({ engine: { store } }: Host, { runId, slot }: SlotRef): Promise<number> {
  if (slot === 0) return 0;
  const run = store.run(runId);
  const { job } = await run.record.require();
  const allowed = (await run.generation(0).design.get()) ? 0 : (job.source.startMarker?.waitSeconds ?? 0);
  return Math.max((Date.now() - (await lastProgressOf(run))) / 1000 - allowed, 0);
}
