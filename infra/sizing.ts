import { Duration } from "aws-cdk-lib";
import type { FerrylineProps } from "./props.ts";
import { timingFor, type Timing } from "./timing.ts";

const MEMORY_FOR_ONE_CPU = 1769;
/** A quarter of Lambda's 625 Mbit/s: rows go both in and out, and a database is seldom faster. */
const BYTES_PER_SECOND = 20_000_000;

export interface Sizing {
  workerMemory: number;
  maxWorkers: number;
  maxWorkersPerJob: number;
  /** What one invocation of the worker can be expected to move. */
  unbrokenBytes: number;
  timing: Timing;
}

/** Checks the props that size the workers, and fills in their defaults. */
export function sizingFor(props: FerrylineProps, refuse: (reason: string) => never): Sizing {
  const { workerMemory = MEMORY_FOR_ONE_CPU, workerTimeout = Duration.minutes(15), maxWorkers = 64 } = props;
  const requireWithin = (name: string, value: number, least: number, most: number): void => {
    if (Number.isInteger(value) && value >= least && value <= most) return;
    refuse(`${name} must be a whole number from ${least} to ${most}, and known at synth.`);
  };
  requireWithin("workerMemory", workerMemory, 512, 10_240);
  requireWithin("maxWorkers", maxWorkers, 2, 1000);
  const { maxWorkersPerJob = Math.floor(maxWorkers / 2) } = props;
  requireWithin("maxWorkersPerJob", maxWorkersPerJob, 1, maxWorkers);

  const timing = timingFor(workerTimeout, refuse);
  const cpuShare = Math.min(workerMemory / MEMORY_FOR_ONE_CPU, 1);
  const unbrokenBytes = Math.floor(BYTES_PER_SECOND * cpuShare * timing.invocation.toSeconds());
  return { workerMemory, maxWorkers, maxWorkersPerJob, unbrokenBytes, timing };
}
