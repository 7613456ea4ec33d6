import type { RunReport, RunStatus } from "./report.ts";

export interface PageRequest {
  /** The default is 100. */
  limit?: number;
  /** The `next` of the page before. */
  after?: string;
}

export interface Page<Item> {
  items: Item[];
  /** Absent on the last page. */
  next?: string;
}

/** One save of a job or a link. Versions count from 1, and none is ever changed. */
export interface Version {
  name: string;
  version: number;
  savedAt: string;
  note?: string;
  /** It can be test-run, but nothing else uses it until it is submitted. */
  draft: boolean;
  /** The stack's own code declares it, so only a deployment can change it. */
  declared: boolean;
}

export interface SavedJob extends Version {
  /** The job file's content. It holds references to secrets, never secrets. */
  document: unknown;
  /** What the document's relative paths start from. */
  baseFolder: string;
  /** The version that runs use. Null while there are only drafts. */
  submitted: number | null;
}

export interface SavedLink extends Version {
  /** A link's options, as a job file has them. */
  document: unknown;
}

export interface JobSummary extends Version {
  group: string;
  submitted: number | null;
  /** Each end's link and what the job takes of it, in words. */
  source: string;
  destination: string;
  status: RunStatus;
  lastRun: RunReport | null;
  /** An ISO time, for a submitted job with a schedule. */
  nextFiring: string | null;
}

export interface GroupSummary {
  name: string;
  jobs: number;
}

export type GroupStart = { job: string; runId: string; slot: number } | { job: string; error: string };

export interface JobDiff {
  from: number;
  to: number;
  /** A unified diff of the two versions' YAML. Empty when they are equal. */
  diff: string;
}

export interface LinkCheck {
  reachable: boolean;
  error: string | null;
}

/** What is exported, and can be imported. */
export interface Bundle {
  format: number;
  links: Record<string, unknown>;
  /** Each job's submitted version, or else its newest draft. */
  jobs: unknown[];
  /** The names of the jobs that were never submitted. An import saves them as drafts. */
  drafts: string[];
  /** Set when more jobs follow. */
  next?: string;
}

export interface Imported {
  kind: "job" | "link";
  name: string;
  outcome: "saved" | "drafted" | "exists" | "invalid";
  /** Why it is invalid, and each setting that could not be carried. */
  notes: string[];
}
