import type {
  Bundle,
  GroupStart,
  GroupSummary,
  JobDiff,
  LinkCheck,
  Imported,
  JobSummary,
  Page,
  PageRequest,
  SavedJob,
  SavedLink,
  Version,
} from "../contracts/catalogue.ts";
import type { CheckReport } from "../contracts/check.ts";
import type { LogLine, LogsRequest } from "../contracts/log.ts";
import type { RunReport } from "../contracts/report.ts";
import type { SlotRef } from "../contracts/runner.ts";
import type { VerifyOptions } from "../job/verification.ts";
import type { DirtyPage, DirtyRequest } from "./dirty-pages.ts";
import type { FilesPage, FilesRequest } from "./file-pages.ts";
import type { InspectOperations } from "./inspect/operations.ts";

export interface StartRequest {
  /** A job file's content, parsed but not validated. */
  document: unknown;
  defaultName: string;
  /** What the document's relative paths start from. */
  baseFolder: string;
  variables: Record<string, string>;
  /** An ISO time for the macros; by default, now. */
  plannedAt?: string;
  /** Of the job's starts with this key, only the first makes a run, and the others answer it if they ask for the same. */
  key?: string;
  /** On a stack, a start that finds its job running waits as `pending`, in slot 0, instead of being refused. */
  queue?: boolean;
  /** Set by a schedule or a marker, never by a caller. `chain` has the jobs whose success markers led to this start. */
  trigger?: { chain: string[] };
}

export type VerifyRequest = StartRequest & Partial<VerifyOptions>;

export interface RunsRequest extends PageRequest {
  /** Only this job's. */
  job?: string;
}

export interface RunOperations {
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
  runs(request: RunsRequest): Promise<Page<RunReport>>;
  /** One page. `dirtyRowsOf` reads them all. */
  dirty(request: DirtyRequest): Promise<DirtyPage>;
  /** One page of what became of each file. */
  files(request: FilesRequest): Promise<FilesPage>;
  /** Oldest first. */
  logs(request: LogsRequest): Promise<Page<LogLine>>;
}

export interface SaveRequest {
  name: string;
  /** The content of a job file, or a link's options. */
  document: unknown;
  baseFolder?: string;
  note?: string;
  /** Saves only if this is the newest version; 0 for a name that is not taken. */
  ifVersion?: number;
}

export interface SavedJobRequest extends Partial<Pick<StartRequest, "variables" | "plannedAt" | "key" | "queue">> {
  name: string;
}

export interface VersionRequest {
  name: string;
  /** The default is the newest, which may be a draft. */
  version?: number;
}

export interface ExportRequest {
  /** Without any of these, everything. Jobs come with the saved links that they use. */
  jobs?: string[];
  groups?: string[];
  links?: string[];
  after?: string;
}

export interface CatalogueOperations {
  /** By name. `search` looks in names, groups and both ends. */
  jobs(request: PageRequest & { group?: string; search?: string }): Promise<Page<JobSummary>>;
  job(request: VersionRequest): Promise<SavedJob>;
  saveJob(request: SaveRequest & { draft?: boolean }): Promise<Version>;
  /** Makes the newest version the one that runs use. */
  submitJob(request: { name: string }): Promise<Version>;
  /** Saves an earlier version as the newest, and submits it. */
  rollBackJob(request: Required<VersionRequest>): Promise<Version>;
  /** Its runs, versions and cursors stay. */
  deleteJob(request: { name: string }): Promise<Version>;
  /** Newest first. */
  versions(request: PageRequest & { name: string }): Promise<Page<Version>>;
  /** By default, of the newest and the one before it. */
  diff(request: { name: string; from?: number; to?: number }): Promise<JobDiff>;

  /** These three use the submitted version. A draft is test-run by giving its document to `start`. */
  startJob(request: SavedJobRequest): Promise<SlotRef>;
  checkJob(request: SavedJobRequest): Promise<CheckReport>;
  verifyJob(request: SavedJobRequest & Partial<VerifyOptions>): Promise<SlotRef>;

  groups(request: PageRequest): Promise<Page<GroupSummary>>;
  /** Starts each submitted job of a page of the group. One that cannot start does not keep the others from it. */
  startGroup(request: PageRequest & { name: string; key?: string }): Promise<Page<GroupStart>>;

  links(request: PageRequest): Promise<Page<SavedLink>>;
  link(request: { name: string }): Promise<SavedLink>;
  saveLink(request: SaveRequest): Promise<Version>;
  linkVersions(request: PageRequest & { name: string }): Promise<Page<Version>>;
  rollBackLink(request: Required<VersionRequest>): Promise<Version>;
  /** Refused while a job uses it. */
  deleteLink(request: { name: string }): Promise<Version>;
  /** Logs in to a saved link, or to one given as its `document`. Writes nothing. */
  checkLink(request: { name?: string; document?: unknown; baseFolder?: string }): Promise<LinkCheck>;

  export(request: ExportRequest): Promise<Bundle>;
  /** Takes a `Bundle`, or CDM's JSON of jobs and links. A name that is taken is left alone, unless `replace`. */
  import(request: { document: unknown; baseFolder?: string; replace?: boolean }): Promise<Imported[]>;
}

/** What users can do, locally or on a stack. Each takes one argument. Arguments and answers are plain JSON. */
export type Operations = RunOperations & CatalogueOperations & InspectOperations;

export type OperationName = keyof Operations;
export type ArgumentOf<Name extends OperationName> = Parameters<Operations[Name]>[0];
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<Operations[Name]>>;
