import { NULL_CELL, type Batch, type Reject } from "../contracts/rows.ts";
import { rejectOf } from "./batch.ts";

/** Changes to a batch, which itself stays as it was so that rejected rows keep their original values. */
export class BatchEdits {
  readonly #batch: Batch;
  readonly #rejects = new Map<number, Reject>();
  readonly #cells: number[] = [];
  readonly #texts: string[] = [];
  readonly #nulls: number[] = [];

  constructor(batch: Batch) {
    this.#batch = batch;
  }

  replace(cell: number, text: string | null): void {
    if (text === null) this.#nulls.push(cell);
    this.#cells.push(cell);
    this.#texts.push(text ?? "");
  }

  isRejected(row: number): boolean {
    return this.#rejects.has(row);
  }

  /** A row is rejected once, for the first reason given. */
  reject(row: number, column: string, reason: string): void {
    if (!this.#rejects.has(row)) this.#rejects.set(row, rejectOf(this.#batch, row, reason, column));
  }

  /** The rejects are in the rows' order. */
  finish(): { batch: Batch; rejects: Reject[] } {
    const replaced = this.#cells.length > 0 ? this.#withReplacements() : this.#batch;
    const rows = [...this.#rejects.keys()].sort((a, b) => a - b);
    return { batch: withoutRows(replaced, rows), rejects: rows.map((row) => this.#rejects.get(row)!) };
  }

  /** New text goes after the old bytes, so no other cell moves. */
  #withReplacements(): Batch {
    const { bytes, rowCount, columnCount } = this.#batch;
    const starts = this.#batch.starts.slice(0, rowCount * columnCount);
    const ends = this.#batch.ends.slice(0, rowCount * columnCount);
    const added = encodeCells(this.#texts, this.#cells, { starts, ends }, bytes.length);
    for (const cell of this.#nulls) starts[cell] = NULL_CELL;
    return { ...this.#batch, bytes: Buffer.concat([bytes, added]), starts, ends };
  }
}

/** Encodes the texts in one call, and points their cells to where they will be once the result is put at `offset`. */
export function encodeCells(
  texts: string[],
  cells: number[],
  { starts, ends }: Pick<Batch, "starts" | "ends">,
  offset: number,
): Buffer {
  const joined = texts.join("");
  const encoded = Buffer.from(joined);
  const isAscii = encoded.length === joined.length;
  for (let index = 0, at = offset; index < texts.length; index++) {
    const text = texts[index]!;
    starts[cells[index]!] = at;
    ends[cells[index]!] = at += isAscii ? text.length : Buffer.byteLength(text);
  }
  return encoded;
}

/** `rows` are distinct and rising. No cell's bytes move, and the offsets move in whole runs. */
export function withoutRows(batch: Batch, rows: number[]): Batch {
  if (rows.length === 0) return batch;
  const { rowCount, columnCount, origin } = batch;
  const compact = <T extends Int32Array | Float64Array>(values: T, perRow: number): T => {
    const kept = values.slice(0, rowCount * perRow);
    rows.forEach((row, removed) => {
      kept.copyWithin((row - removed) * perRow, (row + 1) * perRow, (rows[removed + 1] ?? rowCount) * perRow);
    });
    return kept.subarray(0, (rowCount - rows.length) * perRow) as T;
  };
  return {
    ...batch,
    rowCount: rowCount - rows.length,
    starts: compact(batch.starts, columnCount),
    ends: compact(batch.ends, columnCount),
    origin: origin && { file: origin.file, offsets: compact(origin.offsets, 1) },
  };
}
