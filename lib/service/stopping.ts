import { setTimeout as sleep } from "node:timers/promises";
import type { Deadline } from "../contracts/destination.ts";
import { abandon, discard } from "../engine/discard.ts";
import { seriesOf } from "../job/verification.ts";
import type { RunState } from "../store/run-state.ts";
import type { Host } from "./run-service.ts";
import { claimSlot, isLive } from "./slots.ts";

/** How long a command waits for a publish that it was too late to prevent. */
const PATIENCE_MILLISECONDS = 20_000;

export function briefDeadline(): Deadline {
  return { soft: Date.now() + PATIENCE_MILLISECONDS, hard: Infinity };
}

export async function discardRun({ engine, runner }: Host, runId: string, reason: string): Promise<void> {
  const run = engine.store.run(runId);
  const jobName = seriesOf((await run.record.require()).job);
  const latest = await engine.store.slotsOf(jobName).last();
  // Taking the job's next slot shuts out a resume.
  if (latest?.runId === runId && !(await run.isSpent())) {
    await claimSlot(engine.store, runner, { jobName, runId, driven: false });
  }
  await discard(engine, await run.lastClaim(), reason, briefDeadline());
}

export async function stopRun(host: Host, run: RunState): Promise<void> {
  const { engine, runner } = host;
  let claim = await run.lastClaim();
  if (claim.slot === 0) {
    if (await (await import("./queue.ts")).withdraw(host, await run.record.require())) return;
    claim = await run.lastClaim();
  }
  const slot = run.slot(claim.slot);
  if (await run.outcome(claim.slot)) return;

  const publishing = (await slot.verdict.create({ status: "stopped" })) === "publish" || (await run.publishing.get());
  const deadline = briefDeadline();
  if (publishing) {
    // The destination decides now, and the driver, unlike this process, is sure to have its password.
    await slot.stopRequest.create(true);
    while (Date.now() < deadline.soft && (await isLive(engine.store, runner, claim))) await sleep(200);
    if (await isLive(engine.store, runner, claim)) return;
  }
  try {
    await abandon(engine, claim, deadline, true);
  } catch (error) {
    // A hold that cannot be released from here is released by the driver, or ends by itself.
    if (!(await run.outcome(claim.slot))) throw error;
  }
  await runner.dismiss?.(claim.driver!);
}
