import type { TableName } from "./dialect.ts";

/** Here and below, SQL names the table's columns without qualifying them. */
export interface Check {
  name: string;
  columns: string[];
  /** A row breaks the check when this is false. */
  condition: string;
}

export interface UniqueKey {
  name: string;
  columns: string[];
  expressions: string[];
  /** For a partial index. */
  where?: string | null;
  /** True when no two rows can agree in `columns`, NULLs apart. */
  plain?: boolean;
}

export interface ForeignKey {
  name: string;
  columns: string[];
  parent: TableName;
  parentColumns: string[];
  /** True when this user may not see all of the parent's rows. */
  hidden?: boolean;
}

/** A foreign key, seen from the table that it refers to. */
export interface Referrer {
  name: string;
  child: TableName;
  /** The partitioned table of which `child` is a part. */
  root?: TableName | null;
  columns: string[];
  parentColumns: string[];
  /** True when deleting a parent deletes or changes its children. */
  cascades: boolean;
}

/** How tables whose foreign keys form a cycle are written. */
export type Cycles =
  /** Where keys are checked after each statement: one that makes all the changes, and matches a row if `test` holds for their total count. */
  | { together(statements: string[], test: (count: string) => string): string }
  /** Where they are checked after each row: statements that turn the checks off and on. The caller proves the keys. */
  | { suspend: string; restore: string };

export interface RowRules {
  checks: Check[];
  uniqueKeys: UniqueKey[];
  /** What columns hold when an insert leaves them out, where that is known beforehand. */
  defaults: { column: string; value: string }[];
}

/** Rows that go from a work table to its table of sifted rows. */
export interface RowMove {
  from: string;
  /** The table, with its list of columns: `columns`, one for each of `labels`, and the rank. */
  into: string;
  columns: string;
  /** Those columns one by one. */
  names: string[];
  labels: string;
  condition: string;
  /** Rows are ranked from 1 among those that agree in `keys`. `moved` finds the same rows again, more cheaply. */
  groups?: { keys: string; moved: string };
}

/** What a dialect knows about the constraints of existing tables. */
export interface Constraints {
  /** Absent where keys are checked after each statement, and none can write two tables. Such a load is refused. */
  readonly cycles?: Cycles;
  foreignKeys(table: TableName): Promise<ForeignKey[]>;
  referrers(table: TableName): Promise<Referrer[]>;
  rowRules(table: TableName): Promise<RowRules>;
  /** Whether a trigger or rule could make a delete pass over rows without an error. */
  maySwallowDeletes?(table: TableName): Promise<boolean>;
  /** Statements, for a transaction, that help the server to plan searches of a work table. */
  beforeSifting?(work: string): string[];
  moveRows(move: RowMove): string[];
}
