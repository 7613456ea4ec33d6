import { setTimeout as sleep } from "node:timers/promises";
import type { Deadline } from "../contracts/destination.ts";
import type { Table } from "../contracts/schema.ts";
import type { Throttle } from "../job/job.ts";

/** How much time that went unused may be made up for afterwards. */
const CREDIT_MILLISECONDS = 250;
/** A throttled worker still comes to a safe place to stop about this often. */
const SECONDS_PER_STEP = 20;
/** Where a worker has little time, its steps are shorter still. */
const LEAST_STEPS_PER_CALL = 10;
const LEAST_BYTES_PER_CELL = 4;
/** A step cannot be less than a row or a page, which at a smaller share would take a worker too long. */
const LEAST_ROWS_PER_SECOND_EACH = 25;
const LEAST_BYTES_PER_SECOND_EACH = 16 * 1024;

/** More workers than this would only wait. */
export function throttledConcurrency(
  { bytesPerSecond = Infinity, rowsPerSecond = Infinity }: Throttle,
  wanted: number,
): number {
  const useful = Math.min(bytesPerSecond / LEAST_BYTES_PER_SECOND_EACH, rowsPerSecond / LEAST_ROWS_PER_SECOND_EACH);
  return Math.max(Math.min(wanted, Math.floor(useful)), 1);
}

/** Ask at each safe place. Says to stop at the soft deadline, or before it if a further step might pass the hard one. */
export function stopwatch({ soft, hard }: Deadline): () => boolean {
  let last = Date.now();
  let longestStep = 0;
  return () => {
    const now = Date.now();
    longestStep = Math.max(longestStep, now - last);
    last = now;
    return now >= soft || now + 2 * longestStep >= hard;
  };
}

/**
 * Keeps one of `workers` to an equal share of the job's rates. Rows are paid for before they go on, so the job is
 * under its ceiling from its first moment, and no worker needs to know of another.
 */
export function pacer(
  { bytesPerSecond = Infinity, rowsPerSecond = Infinity }: Throttle,
  workers: number,
  signal: AbortSignal,
): (rows: number, bytes: number) => Promise<void> {
  let paidUntil = performance.now();
  return async (rows, bytes) => {
    const cost = Math.max(bytes / bytesPerSecond, rows / rowsPerSecond) * workers * 1000;
    const now = performance.now();
    paidUntil = Math.max(paidUntil, now - CREDIT_MILLISECONDS) + cost;
    if (cost > 0 && paidUntil > now) await sleep(paidUntil - now, undefined, { signal });
  };
}

/** What one of `workers` may move between two safe places. */
export function throttledStepBytes(
  { bytesPerSecond = Infinity, rowsPerSecond = Infinity }: Throttle,
  workers: number,
  tables: Table[],
  workerMilliseconds: number,
): number {
  const rowBytes = Math.min(...tables.map(({ columns }) => columns.length || 1)) * LEAST_BYTES_PER_CELL;
  const seconds = Math.min(SECONDS_PER_STEP, Math.max(workerMilliseconds / 1000 / LEAST_STEPS_PER_CALL, 0.1));
  return Math.ceil((Math.min(bytesPerSecond, rowsPerSecond * rowBytes) * seconds) / workers);
}
