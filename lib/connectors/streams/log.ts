import type { Batch } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import type { FileReader, RangeReading } from "../../formats/format.ts";

/** A part of one partition. Places are whole numbers, written out, that rise along it and may skip some. */
export interface Stretch {
  partition: number;
  from: string;
  /** Exclusive. */
  to: string;
  /** Set where it begins with whatever is oldest, and not at a place that the job or an earlier run names. */
  isOldest?: boolean;
}

/** What a partition holds now, and what of it the job's own bounds name. */
export interface Extent {
  partition: number;
  first: bigint;
  end: bigint;
  from?: bigint;
  before?: bigint;
}

export interface Entries {
  /** The entries' own fields. It may have no rows. */
  batch: Batch;
  /** See `DecodedRows.columns`. */
  columns?: Column[];
  /** The same rows' `Log.metadata`. */
  metadata?: Batch;
  /** Set at a safe place to stop: where what follows begins. All rejects before it have been reported. */
  next?: string;
}

/** How the entries' own fields are written. */
export type Shape = Pick<FileReader, "columns" | "typed" | "notation">;

/** A system of named logs that are only added to, such as topics, each in several partitions. */
export interface Log {
  /** What the system calls them, for messages; and the key of its options. */
  readonly words: { log: string; partition: string; entries: string; options: string };
  /** Columns of fixed types that come before the entries' own. */
  readonly metadata: Column[];
  shape(): Promise<Shape>;
  /** The same for every address of one cluster, and for no other. */
  identity(): Promise<string>;
  names(): Promise<string[]>;
  /** Undefined where there is no such log. */
  extents(name: string): Promise<Extent[] | undefined>;
  /** Rising places inside the stretch that cut it into at most so many similar parts. */
  cut(name: string, stretch: Stretch, parts: number): Promise<string[]>;
  /** Ends only at the stretch's end. Throws `redo` when some of it is gone. */
  read(name: string, stretch: Stretch, reading: RangeReading): AsyncIterable<Entries>;
  close(): void;
}
