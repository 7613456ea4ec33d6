import type { Column } from "../../contracts/schema.ts";
import type { Referrer } from "./constraints.ts";
import type { TableName } from "./dialect.ts";

/** In a merge's SQL, the table's row and the staged one. */
export const [OLD, NEW] = ["fl__old", "fl__new"];

/** How staged rows meet those that have their key. Plain JSON. */
export interface Merge {
  key: string[];
  /** Columns that take the staged value. With none of these and no `resets`, a row whose key is taken is skipped. */
  updates: string[];
  /** Columns that go back to their defaults. */
  resets: string[];
  /** Columns that are not loaded, and that an updated row keeps. */
  kept: string[];
  /** Loaded columns that only an insert may write. */
  fixed: string[];
  /** Foreign keys that refer to any of `updates`. */
  referrers: Referrer[];
  /** True when the table takes a standard `MERGE`. */
  standard?: boolean;
}

/** Which of the staged rows that share a key is the one that stays. */
export interface RowOrder {
  wins: "first" | "last";
  /** Absent where the rows come in an order. Otherwise they go by these columns, and then by all their values. */
  columns?: string[];
}

/** What the load's mode adds to a target. */
export interface ModeDetail {
  merge?: Merge;
  /** Set when staged rows are numbered, and one of each key is chosen. */
  order?: RowOrder;
  /** For each of the target's columns, what staging must declare beyond its type to compare values as the table does. */
  collations?: (string | undefined)[];
  /** An existing table's, where the load writes all of it. */
  loadedKey?: string[];
  /** The load writes a column that is `guarded`. */
  overrides?: boolean;
}

export interface ColumnTraits {
  name: string;
  /** Only an insert may write it. */
  fixed?: boolean;
  /** The clause, where the column's `native` does not say it. */
  collation?: string | null;
}

/** The SQL that differs between systems when rows are merged. */
export interface Merging {
  traits?(table: TableName): Promise<ColumnTraits[]>;
  /** Changes the rows of `table`, as `OLD`, that match one of `from`, as `NEW`. Counts those that matched. Absent where `standard` always does. */
  update?(table: string, from: string, match: string, assignments: [column: string, value: string][]): string;
  /** Where the system has the standard `MERGE`, which reads the staged rows only once. */
  standard?: {
    allows(table: TableName): Promise<boolean>;
    /** What precedes its `VALUES`. */
    overriding: string;
  };
  /** Deletes rows of a work table by a condition that may read that table. */
  deleteStaged(work: string, condition: string): string;
  /** A value that is equal only for the same bytes, whatever the collation. */
  exact(expression: string): string;
  /** One or more values to sort by, which differ wherever the columns do. */
  fingerprint(names: string[], columns: Column[]): string | string[];
  /** Statements, for a transaction, that prepare for grouping and joining a work table by these columns. */
  beforeGrouping(work: string, columns: string): string[];
  /** Statements for the transaction that merges whole work tables. */
  beforeMerging: string[];
  /** Where the server numbers staged rows itself: the declarations that do so, and what tells it the slice. */
  numbering?: { slice: string; row: string; begin(slice: number): string };
  /** A table that only this transaction sees, through which `staging: false` merges. Like `direct`, absent where the system refuses that. */
  scratch?: {
    /** Where the system keeps such tables apart. */
    schema?: string;
    /** Given the statement that would create it as a staging table. */
    create(staging: string): string[];
    empty(name: string): string;
    drop(name: string): string;
  };
  /** For a slice that writes to the table itself: statements to run before its transaction, and at its start. */
  direct?: { before: string[]; within: string[] };
}
