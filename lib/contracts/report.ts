import type { ErrorKind } from "./errors.ts";
import type { Verification } from "./verification.ts";

export type RunStatus = "new" | "pending" | "booting" | "running" | "succeeded" | "failed" | "stopped";

/**
 * - `snapshot`: every row is from one moment.
 * - `pinned`: every file was read in the version that was planned.
 * - `unchanged`: the source was read a second time before publishing, and gave the same rows.
 * - `per-split`: each split saw its own moment. A row whose split key did not change was read exactly once.
 */
export type Consistency = "snapshot" | "pinned" | "unchanged" | "per-split";

export interface DirtyRow {
  table?: string;
  file?: string;
  line?: number;
  /** Where the record begins in its file, when its line is not known. */
  byte?: number;
  column?: string;
  reason: string;
  row: Record<string, string | null> | string;
}

export interface Counts {
  splits: { total: number; done: number };
  rowsRead: number;
  /** Staged rows while the run is under way, published rows once it has ended. */
  rowsWritten: number;
  rowsDirty: number;
  rowsSkipped: number;
  filesWritten: number;
  filesSkipped: number;
  bytesRead: number;
}

export interface RunReport extends Counts {
  runId: string;
  job: string;
  /** A run that verifies writes nothing, and fails on a difference. */
  kind: "load" | "verify";
  status: RunStatus;
  error: string | null;
  errorKind: ErrorKind | null;
  /** What `bytesRead` is expected to reach. */
  bytesEstimated: number;
  consistency: Consistency | null;
  resumable: boolean;
  notes: string[];
  /** Once the two ends have been compared. A list of runs leaves it out. */
  verification?: Verification;
  startedAt: string;
  endedAt: string | null;
}
