import type { Batch, EncodedRows, RejectRow, Rows } from "../contracts/rows.ts";
import type { Column, Encoding, Table } from "../contracts/schema.ts";
import type { Notation } from "../contracts/untyped.ts";

/** One version of a file, wherever it is kept. */
export interface InputFile {
  /** What messages and the origins of rows call it. */
  place: string;
  /**
   * Infinity for a stream: a file that is unpacked or re-encoded as it is read. Offsets then count the bytes that come
   * out, a read may end before `end`, and it costs as much as reading from the start. A stream is never cut.
   */
  size: number;
  read(start: number, end: number): AsyncIterable<Buffer>;
}

/**
 * A part of a file, in its reader's own positions: bytes in a text format, and the numbers of rows, from 0, in a
 * columnar one. The origins of rows are such positions too.
 */
export interface Range {
  start: number;
  /** Exclusive. */
  end: number;
}

export interface DecodedRows {
  /** May have no rows. */
  batch: Batch;
  /** Where the next record starts. Every reject before this position has been reported, and none after it. */
  end: number;
  /**
   * The batch's own columns, where records name their fields as they go; otherwise they are the reader's. The source
   * matches them to the table's by name. Their types say how the values were written: `decimal` for any number,
   * `boolean`, `json` for nested values, and `text` for strings or a mixture.
   */
  columns?: Column[];
}

export interface RangeReading {
  /** About how many bytes may lie between two safe places to stop. */
  stepBytes: number;
  reject: RejectRow;
  /** See `ReadOptions.skip`. */
  skip?: (rowCount: number) => void;
  /** Whether the values of a column with `Notation.json` are wanted as JSON text. */
  isDocument?: (column: string) => boolean;
}

export interface Passing extends RangeReading {
  /** Is shown the cells of all rows before they pass, and throws to stop them. Doubled quotes may still be in them. */
  inspect?: (batch: Batch) => unknown;
}

export interface Lines {
  /** See `Source.locate`. */
  prove(offset: number): Promise<number | undefined>;
  /** See `Source.lines`. */
  at(offsets: number[]): Promise<(number | undefined)[]>;
  /** Lets go of any read that was kept open for the next call. */
  close(): Promise<void>;
}

export interface FileReader {
  /** In the file's own order. With no header to name them, those of its first records. */
  columns: Column[];
  /** What the file has kept of `Encode.folderColumns`, by name. */
  folderColumns?: Map<string, Column>;
  /** Whether the file declares its columns' types. If not, they are inferred from the values. */
  typed: boolean;
  /** How the values of a column with no declared type are written. */
  notation?(column: string): Notation;
  /** What the user should know of how the file is read. */
  notes?: string[];
  /** The position after the last row; Infinity for a stream. */
  extent: number;
  /**
   * Where a range that begins at `start` should end so as to hold about `bytes` of the file, and how many it then
   * holds. The end may be a guess at a record's start.
   */
  cut(start: number, bytes: number): Promise<{ end: number; bytes: number }>;
  /**
   * `range.start` is 0, a cut, or the `end` of some rows. Throws `redo-in-sequence` when the range does not end where
   * a record does.
   */
  read(range: Range, options: RangeReading): AsyncIterable<DecodedRows>;
  /** Set where the file looks as if its records can pass as they are. Throws `data` when some then cannot. */
  passage?: {
    encoding: Encoding;
    read(range: Range, options: Passing): AsyncIterable<{ batch: EncodedRows; end: number }>;
  };
  /** Absent where positions number the rows, which are then reported by that number, from 1. */
  lines?: Lines;
  /** See `Source.heading`. */
  heading?(): Promise<string>;
}

export interface Encode {
  /** For a row that the file cannot hold, which is left out. */
  reject: RejectRow;
  /** What `encodingFor` chose, unless the rows come as plain batches after all. */
  encoding?: Encoding;
  /** The rows end once this many bytes have come out, so a format that holds bytes back must let them go by then. */
  fileBytes?: number;
  /** Those whose values are in the names of the file's folders. A format may keep their types. */
  folderColumns?: Column[];
}

/** How rows are laid out in a file. Making one is cheap: `open` and `encode` import what they need. */
export interface Format {
  /** With its dot. */
  extension: string;
  /** Which of a table's `encodings` its rows should come in, if any. */
  encodingFor?(table: Table): Encoding | undefined;
  /** What the user should know of how a table is written. */
  notesOn?(table: Table): string[];
  /** Set where files declare their columns' types, which are then inferred for a source that has none. */
  typed?: boolean;
  /** Set where each decimal keeps its own number of places. */
  keepsScale?: boolean;
  /** Set where the format applies the job's `compression` inside its files. Any other is compressed as a whole. */
  compresses?: boolean;
  /** Refuses, with the cause, a file that is not in this format. */
  open(file: InputFile): Promise<FileReader>;
  /** The bytes of one whole file. */
  encode(columns: Column[], rows: AsyncIterable<Rows>, options: Encode): AsyncIterable<Buffer>;
}
