import type { FerrylineError } from "../../contracts/errors.ts";
import type { Batch } from "../../contracts/rows.ts";
import type { TextRow } from "../sql/dialect.ts";

export type Engine = "hive" | "spark";
export type Settings = Record<string, string>;

/** A statement that is not sent yet. */
export interface Errand {
  /** What another process needs to call it off, even while it is being sent. It holds no secret. */
  ticket: string;
  /** Answers a handle for `statusOf`. An error that is not `transient` or `unreachable` means that nothing runs. */
  start(): Promise<string>;
  /** Lets the statement go on when this process has ended. */
  letGo(): Promise<void>;
  /** Frees what this process holds for it. */
  close(): void;
}

/** `lost`: the server does not know how it ended, or it was interrupted and may still be writing. */
export type ErrandStatus = "running" | "done" | "lost" | FerrylineError;

/** A way to have Hive or Spark run SQL. Its errors are `SqlError`s. */
export interface Channel {
  readonly engine: Engine;
  readonly url: string;
  readonly defaultSchema: string;
  query(sql: string): Promise<TextRow[]>;
  /** For a query of strings and binary values. `binary` says which is which, and both come as their bytes. */
  rows(sql: string, shape: { binary: boolean[]; rowBytes: number }): AsyncIterable<Batch>;
  /** The names and declarations of a query's columns. */
  describe(sql: string): Promise<[string, string][]>;
  tableNames(schema: string): Promise<string[]>;

  errand(sql: string, settings: Settings): Promise<Errand>;
  statusOf(handle: string): Promise<ErrandStatus>;
  /** Stops the statement, if it runs. */
  callOff(ticket: string): Promise<void>;
  /** Frees what the server keeps for a statement that has ended. */
  forget(ticket: string): Promise<void>;

  close(): void;
}

/** What would otherwise change or drop values. */
export const PINNED: Record<Engine, Settings> = {
  spark: {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.debug.maxToStringFields": "100000",
    // Otherwise the server holds a whole result in its memory.
    "spark.sql.thriftServer.incrementalCollect": "true",
  },
  hive: {
    "hive.local.time.zone": "UTC",
    "hive.compute.query.using.stats": "false",
    "hive.resultset.use.unique.column.names": "false",
  },
};
