import type { Consistency } from "./report.ts";

export interface Finding {
  /** `unproven`: only a run can tell. `blocked`: a run would fail. */
  status: "ok" | "unproven" | "warning" | "blocked";
  about: "source" | "destination" | "key" | "lookup" | "dirty" | "job" | "sample" | "sensitive";
  message: string;
}

export interface PlannedStatement {
  phase: "before" | "prepare" | "settle" | "publish" | "after";
  sql: string;
}

/** What a destination would do with a load, in words. */
export interface Explanation {
  findings: Finding[];
  statements: PlannedStatement[];
  atomicity: string[];
  /** One for each target. `limits` has, for each source column, what this system refuses beyond its logical type. */
  targets: { action: string; limits: string[][] }[];
}

export interface CheckedColumn {
  /** The source column and its converters, or what an added field holds. */
  from: string;
  fromType: string;
  /** Null where the destination does not take the column. */
  to: string | null;
  toType: string | null;
  /** Each way in which a value may not fit. */
  narrowings: string[];
  /** Each way in which the job's `lossy` section lets a value change. Absent where there is none. */
  changes?: string[];
}

export interface CheckedSplits {
  count: number;
  /** False when time ran out, and `count` is worked out from the table's size. */
  exact: boolean;
  cut: string;
  /** How many of them have no safe place to stop. */
  unbroken: number;
}

export interface SampleReject {
  file?: string;
  line?: number;
  column?: string;
  reason: string;
}

export interface CheckedSample {
  rowsRead: number;
  /** The first few, as they would be written. Long values are cut short, and columns with a hit are hidden. */
  rows: Record<string, string | null>[];
  rowsRejected: number;
  /** The first few. */
  rejects: SampleReject[];
  sensitive: { column: string; rule: string }[];
}

export interface CheckedTable {
  source: string;
  destination: string;
  action: string;
  estimatedBytes: number;
  columns: CheckedColumn[];
  excluded: string[];
  splits: CheckedSplits;
  /** Null when the table could not be sampled; a finding says why. */
  sample: CheckedSample | null;
}

export interface Guarantees {
  atomicity: string[];
  consistency: Consistency;
  resumability: string;
}

export interface CostEstimate {
  dollars: number;
  items: { service: string; quantity: string; dollars: number }[];
  assumptions: string[];
}

/** What a run would do. A check that is blocked before it has a design has no tables, guarantees or cost. */
export interface CheckReport {
  job: string;
  status: "ready" | "blocked";
  /** The first finding that blocks. */
  error: string | null;
  findings: Finding[];
  tables: CheckedTable[];
  statements: PlannedStatement[];
  guarantees: Guarantees | null;
  cost: CostEstimate | null;
  notes: string[];
}
