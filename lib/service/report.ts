import type { RunReport, RunStatus } from "../contracts/report.ts";
import type { Runner } from "../contracts/runner.ts";
import { DRIVER_GONE } from "../engine/discard.ts";
import { failedOnData } from "../engine/ending.ts";
import { summarise } from "../engine/summary.ts";
import { seriesOf } from "../job/verification.ts";
import type { RunStore } from "../store/run-store.ts";
import { isLive } from "./slots.ts";

const IN_DOUBT = "Publishing had begun, so the destination may have changed; resume the run to finish it.";

/** Reads only: a run whose driver is gone shows as failed before anyone has recorded that. */
export async function reportOf(store: RunStore, runner: Runner, runId: string): Promise<RunReport> {
  const run = store.run(runId);
  const [{ job, startedAt }, claim] = await Promise.all([run.record.require(), run.lastClaim()]);
  const live = await isLive(store, runner, claim);
  const [outcome, discarded] = await Promise.all([run.outcome(claim.slot), run.discarded.get()]);
  const summary = outcome?.summary ?? (await summarise(run));

  const underWay = summary.splits.total === 0 ? "booting" : "running";
  const status: RunStatus = outcome?.status ?? (live ? underWay : "failed");
  const orphaned = !outcome && !live;
  const error = orphaned ? DRIVER_GONE : (outcome?.failure?.message ?? null);
  const inDoubt = status === "failed" && !discarded && (orphaned ? await run.publishing.get() : outcome?.inDoubt);
  const resumable =
    (status === "failed" || status === "stopped") &&
    !discarded &&
    !(outcome && failedOnData(outcome)) &&
    (await store.slotsOf(seriesOf(job)).last())?.runId === runId;

  return {
    runId,
    job: job.name,
    kind: job.verification ? "verify" : "load",
    status,
    ...summary,
    rowsWritten: orphaned && job.destination.staging ? 0 : summary.rowsWritten,
    error: inDoubt ? `${error} ${IN_DOUBT}` : error,
    errorKind: orphaned ? "transient" : (outcome?.failure?.kind ?? null),
    resumable,
    startedAt,
    endedAt: outcome?.endedAt ?? null,
  };
}
