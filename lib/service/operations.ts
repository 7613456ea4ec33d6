import type { CheckReport } from "../contracts/check.ts";
import type { RunReport } from "../contracts/report.ts";
import type { SlotRef } from "../contracts/runner.ts";
import type { VerifyOptions } from "../job/verification.ts";
import type { DirtyPage, DirtyRequest } from "./dirty-pages.ts";
import type { FilesPage, FilesRequest } from "./file-pages.ts";

export interface StartRequest {
  /** A job file's content, parsed but not validated. */
  document: unknown;
  defaultName: string;
  /** What the document's relative paths start from. */
  baseFolder: string;
  variables: Record<string, string>;
  /** An ISO time for the macros; by default, now. */
  plannedAt?: string;
}

export type VerifyRequest = StartRequest & Partial<VerifyOptions>;

/** What users can do, locally or on a stack. Arguments and answers are plain JSON. */
export interface Operations {
  start(request: StartRequest): Promise<SlotRef>;
  /** Writes nothing. What would block a run is in the report; only an invalid job throws. */
  check(request: StartRequest): Promise<CheckReport>;
  /** Starts a run that compares the job's two ends, and writes to neither. */
  verify(request: VerifyRequest): Promise<SlotRef>;
  resume(runId: string): Promise<SlotRef>;
  /** Answers once the run has ended, or, when it is too late to stop it and publishing takes long, before that. */
  stop(runId: string): Promise<RunReport>;
  discard(runId: string): Promise<RunReport>;
  status(runId: string): Promise<RunReport>;
  /** Newest first. */
  runs(limit: number): Promise<RunReport[]>;
  /** One page. `dirtyRowsOf` reads them all. */
  dirty(request: DirtyRequest): Promise<DirtyPage>;
  /** One page of what became of each file. */
  files(request: FilesRequest): Promise<FilesPage>;
}
