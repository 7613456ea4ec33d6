import { NULL_CELL, type Batch } from "../../contracts/rows.ts";
import type { Position } from "../../contracts/source.ts";
import { createScanner } from "../../mapping/sensitive/scanner.ts";
import { sliceBatch } from "../../rows/batch.ts";
import type { Fold } from "../passes/folds.ts";
import { printBinary } from "./binary-cells.ts";
import { ChunkWriter, type Chunk } from "./chunks.ts";
import { comparableRows, type Comparing } from "./comparable.ts";
import { PRINT_WORDS, printRows } from "./row-hash.ts";

export interface Printed {
  chunks: Chunk[];
  rejected: number;
}

/** Hashes every row. */
export const printSlice: Fold<Comparing, Printed> = async (slice) => {
  const writer = new ChunkWriter(slice.turn.run.scratch, slice.attempt.from);
  const rows = await comparableRows(slice, { onSafePlace: (place) => writer.reach(place) });
  for await (const batch of rows.batches) await writer.add(printRows(batch, rows.columns, rows.pairing.keyLength));
  return { chunks: await writer.finish(), rejected: rows.rejected() };
};

export interface Seeking extends Comparing {
  /** One for each split of the pass. */
  wanted: { prints: number[][]; from?: Position }[];
}

export interface FoundCell {
  hash: string;
  /** Its beginning. Absent when it must not be shown. */
  text?: string | null;
}

/** By print, a cell for each compared column. */
export type FoundRows = Record<string, FoundCell[]>;

const CHARACTERS_FOR_A_ROW = 64 * 1024;
const LEAST_CHARACTERS_FOR_A_CELL = 100;

/** Reads until it has seen the rows that have some prints. Answers the scratch file of the `FoundRows`. */
export const seekRows: Fold<Seeking, string> = async (slice) => {
  const { turn, pass, attempt } = slice;
  const { prints, from } = pass.input.wanted[attempt.slice.split]!;
  const { pairing, columns, batches } = await comparableRows(slice, { from });
  const { sensitive } = turn.job;
  const scanner = sensitive.blocks ? createScanner(sensitive, pass.tables[attempt.split.table]!, undefined) : undefined;
  const room = Math.max(Math.floor(CHARACTERS_FOR_A_ROW / columns.length), LEAST_CHARACTERS_FOR_A_CELL);

  const cellsOf = (row: Batch): FoundCell[] =>
    pairing.columns.map(({ to, hidden, binary }, index) => {
      const column = columns[index]!;
      const hash = printRows(row, [column], 0).subarray(2).join();
      if (hidden) return { hash };
      if (row.starts[column.place] === NULL_CELL) return { hash, text: null };
      const bytes = row.bytes.subarray(row.starts[column.place], row.ends[column.place]);
      const start = bytes.subarray(0, to.kind === "decimal" ? undefined : 4 * room);
      const text = binary ? printBinary(to, start) : start.toString();
      return scanner?.matches(text) ? { hash } : { hash, text: text.length > room ? `${text.slice(0, room)}…` : text };
    });

  const unseen = new Set(prints.map((print) => print.join()));
  const lastWords = new Set(prints.map((print) => print.at(-1)));
  const found: FoundRows = {};
  for await (const batch of batches) {
    const seen = printRows(batch, columns, pairing.keyLength);
    for (let row = 0, end = PRINT_WORDS; row < batch.rowCount; row++, end += PRINT_WORDS) {
      const print = lastWords.has(seen[end - 1]) && seen.subarray(end - PRINT_WORDS, end).join();
      if (print && unseen.delete(print)) found[print] = cellsOf(sliceBatch(batch, row, row + 1));
    }
    if (unseen.size === 0) break;
  }
  return turn.run.scratch.add(Buffer.from(JSON.stringify(found)));
};
