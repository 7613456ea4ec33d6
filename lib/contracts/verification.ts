export type Values = Record<string, string | null>;

/** Long values are cut short, and those that may be private are hidden. */
export interface Difference {
  /** `missing` from the destination, `extra` in it, or `changed`, which takes a key. */
  kind: "missing" | "extra" | "changed";
  key?: Values;
  /** Of a changed row, those that differ. */
  columns?: { name: string; source: string | null; destination: string | null }[];
  /** Where there is no key. */
  row?: Values;
  /** How many such rows, when more than one. */
  times?: number;
}

export interface TableVerification {
  source: string;
  destination: string;
  /** `equal`: the destination must hold the source's rows and no others. `contained`: it may hold others too. */
  expected: "equal" | "contained";
  matches: boolean;
  sourceRows: number;
  destinationRows: number;
  missing: number;
  extra: number;
  changed: number;
  /** Source rows that the job rightly left out. */
  dirty?: number;
  /** Destination rows that are taken not to be the job's. */
  others?: number;
  /** False when too much differs to look at it all, so that the three counts are only the least that they can be. */
  exact: boolean;
  /** The first few. */
  differences: Difference[];
  /** Such as the columns that were not compared. */
  notes: string[];
}

export interface Verification {
  matches: boolean;
  tables: TableVerification[];
}
