import { FerrylineError } from "../contracts/errors.ts";
import type { Job } from "./job.ts";
import { isTaken, systemOf } from "./systems/systems.ts";
import { hasCursor } from "./tables.ts";

export interface VerifyOptions {
  /** Columns that are not compared: `COLUMN` or `TABLE.COLUMN`. */
  ignore: string[];
  /** The destination may hold rows that the source lacks, whatever the job does. */
  allowExtra: boolean;
}

/** Marks the job of a run that only compares its two ends. */
export interface Verifying extends VerifyOptions {
  /** Each run loads only what is new. */
  incremental: boolean;
  /** Whether the job's macros give what they gave when the rows were loaded. */
  timeKnown: boolean;
}

/** The job as a run that verifies it reads it: all of the source, whatever earlier runs have taken, and no scripts. */
export function verifyingJob(job: Job, options: VerifyOptions, isTimeGiven: boolean): Job {
  const incremental = hasCursor(job) || job.source.onlyNew !== undefined;
  return {
    ...job,
    source: { ...job.source, cursor: undefined, onlyNew: undefined, snapshot: undefined },
    destination: { ...job.destination, before: [], after: [] },
    perTable: job.perTable?.map((table) => ({ ...table, cursor: undefined })),
    verification: { ...options, incremental, timeKnown: isTimeGiven && !incremental },
  };
}

/** Whether a load reads its source a second time, to compare it with what is staged. */
export function verifiesStaged({ destination, verification }: Job): boolean {
  return destination.verify === true && !verification;
}

/** Whether `consistency: required` can be met, where no snapshot can be shared, by reading the source a second time. */
export function canReadTwice({ destination, verification }: Job): boolean {
  const system = systemOf(destination.link);
  return verification !== undefined || (!!system && isTaken(system, "destination", "verify") && destination.staging);
}

export function noCommonMoment(url: string): FerrylineError {
  return new FerrylineError(
    "refused",
    `${url} cannot show several tables at one moment, and only rows that are staged in a database can be compared with it again. ` +
      "Copy the tables one at a time, or remove consistency: required.",
  );
}

/** Runs of one series follow and replace each other. Verifying has its own, and so leaves a job's stopped run alone. */
export function seriesOf({ name, verification }: Job): string {
  return verification ? `${name} (verify)` : name;
}
