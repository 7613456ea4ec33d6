/** The start of a cell that is NULL. */
export const NULL_CELL = -1;

/**
 * Rows as bytes. Cell `row * columnCount + column` is `bytes[starts[cell] .. ends[cell])`, in its type's canonical
 * text. The arrays may be longer than the rows need. Whoever receives a batch owns it and may keep it.
 */
export interface Batch {
  rowCount: number;
  columnCount: number;
  bytes: Buffer;
  starts: Int32Array;
  ends: Int32Array;
  /** For rows from a file: its path, and the byte at which each row begins. */
  origin?: { file: string; offsets: Float64Array };
  /** Which of its table's `shards` the rows are from. */
  shard?: number;
}

/** Whole rows in the `Encoding` that the destination asked for. */
export interface EncodedRows {
  rowCount: number;
  encoded: Buffer;
}

export type Rows = Batch | EncodedRows;

/** A row that could not be parsed, converted or written. */
export interface Reject {
  column?: string;
  reason: string;
  /** The row's values in source order, or its raw text when it could not be parsed. */
  row: (string | null)[] | string;
  origin?: { file: string; offset: number };
}

/** Takes note of a rejected row. Throws once the run may not reject any more, which must abandon the write. */
export type RejectRow = (reject: Reject) => Promise<void>;
