import type { SlotRef } from "../../contracts/runner.ts";
import { Schedule } from "../../job/schedule.ts";
import type { SavedJob } from "../../contracts/catalogue.ts";
import { submittedJob } from "../catalogue/jobs.ts";
import type { StartRequest } from "../operations.ts";
import { RunService, type Host } from "../run-service.ts";
import { JobBusyError } from "../slots.ts";

export type Triggered = { job: string } & (SlotRef | { ignored: string } | { error: string });

export function requestFor(
  { name, document, baseFolder }: SavedJob,
  plannedAt: Date,
  chain: string[] = [],
): StartRequest {
  return {
    document,
    defaultName: name,
    baseFolder,
    variables: {},
    plannedAt: plannedAt.toISOString(),
    queue: true,
    trigger: { chain },
  };
}

/** A timer may go off more often than its job fires, and may be older than the job's schedule. */
export async function startOnTimer(host: Host, name: string, time: Date): Promise<Triggered> {
  const plannedAt = new Date(time);
  plannedAt.setUTCSeconds(0, 0);
  const job = await submittedJob(host, name);
  const schedule = job && Schedule.of(job.document);
  if (!job || !schedule?.firesAt(plannedAt)) return { job: name, ignored: "The job does not fire at this time." };

  const key = `schedule ${plannedAt.toISOString()}`;
  try {
    const request = { ...requestFor(job, plannedAt), key, queue: schedule.overlap === "wait" };
    return { job: name, ...(await new RunService(host).start(request)) };
  } catch (error) {
    if (error instanceof JobBusyError) return { job: name, ignored: error.message };
    throw error;
  }
}
