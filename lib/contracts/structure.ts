// What a database's tables have besides their columns. It is read only for a destination that asks, and never stored.

export interface Token {
  kind: "column" | "string" | "number" | "bytes" | "bits" | "word" | "cast" | "symbol";
  /** As the source spells it, with the space before it. Only the same kind of server may be given this. */
  text: string;
  /** Without quotes. Words and casts are in lower case, and bytes in hex. */
  value: string;
}

/** SQL from the source's catalogue. */
export interface Expression {
  tokens: Token[];
  /** Keys of `Structure.objects`. */
  needs: string[];
}

/** A sequence or AUTO_INCREMENT. Numbers are decimal text. */
export interface Counter {
  /** The value that it would give next; absent when this user may not see that. */
  next?: string;
  step: string;
  identity?: "always" | "by default";
  /** The sequence's name, and the rest of its definition in the source's SQL. */
  sequence?: { name: string; type: string; options: string };
  /** Set when the sequence is not this column's alone. The column's `default` then calls this object. */
  shared?: string;
}

export interface ColumnStructure {
  default?: Expression;
  counter?: Counter;
  generated?: { expression: Expression; stored: boolean };
  /** Every update of the row sets it to the present time. */
  stampsUpdates?: boolean;
  comment?: string;
  /** A type that is not the server's own, in the source's SQL. */
  type?: { declaration: string; need: string };
  /** Its key in `Structure.objects`. */
  collation?: string;
  /** Further words of its definition, in the source's SQL. */
  options?: string;
}

/** A column, or else an expression. */
export interface IndexPart {
  column?: string;
  expression?: Expression;
  /** Only this many characters or bytes count. */
  prefix?: number;
  descending?: boolean;
}

export interface Index {
  name: string;
  /** `ordered` is a B-tree or the like. */
  method: "ordered" | "fulltext" | "spatial" | "other";
  unique: boolean;
  primary: boolean;
  parts: IndexPart[];
  where?: Expression;
  /** NULL counts as a value that must not repeat. */
  nullsAreEqual?: boolean;
  /** All of its definition. For a `constraint`, what follows the name; otherwise what follows the table. */
  native?: Expression & { constraint: boolean };
  hidden?: boolean;
  comment?: string;
}

export type KeyAction = "NO ACTION" | "RESTRICT" | "CASCADE" | "SET NULL" | "SET DEFAULT";

export interface ForeignKeyStructure {
  name: string;
  columns: string[];
  /** The parent's place among the job's tables, if it is one of them. */
  parent?: number;
  parentColumns: string[];
  onDelete: KeyAction;
  onUpdate: KeyAction;
  deferrable?: boolean;
  /** What follows the parent's columns. */
  native?: Expression;
  comment?: string;
}

export interface CheckStructure {
  name: string;
  condition: Expression;
  /** What follows the condition, in the source's SQL. */
  options: string;
  comment?: string;
}

export interface Partition {
  name: string;
  /** The place of the partition that it is part of; absent for one of the table itself. */
  parent?: number;
  /** In the source's SQL: which rows it takes, and how it is itself partitioned. */
  bounds: string;
  by?: Expression;
}

/** Something that a copy will lack. `what` is plural, since the report lists such things together. */
export interface LeftOut {
  what: string;
  name: string;
}

export interface TableStructure {
  columns: Map<string, ColumnStructure>;
  indexes: Index[];
  foreignKeys: ForeignKeyStructure[];
  checks: CheckStructure[];
  comment?: string;
  partitioning?: { by: Expression; partitions: Partition[] };
  /** The tables that it inherits from: their places among the job's tables. */
  inherits: number[];
  /** Names are without the table's. */
  leftOut: LeftOut[];
}

/** A type, sequence, collation, extension or routine that is not the server's own. All text is the source's SQL. */
export interface NativeObject {
  kind: string;
  name: string;
  schema?: string;
  needs: string[];
  /** Absent when it cannot be made. Empty when it comes with what it needs. */
  create?: string[];
  /** Parts that it can do without. */
  extras?: { name: string; sql?: string; needs: string[] }[];
  /** Equal for two types that hold the same values in the same way. */
  shape?: string;
}

export interface Structure {
  /** Servers of one flavour understand each other's SQL. */
  flavour: string;
  /** One for each table, in the tables' order. */
  tables: TableStructure[];
  objects: Map<string, NativeObject>;
  /** What belongs to no table, where the job chooses among a database's tables. */
  leftOut: LeftOut[];
}

/** Undefined where the source has none. Columns have their mapped names. */
export type ReadStructure = () => Promise<Structure | undefined>;

export function bareStructure(): TableStructure {
  return { columns: new Map(), indexes: [], foreignKeys: [], checks: [], inherits: [], leftOut: [] };
}
