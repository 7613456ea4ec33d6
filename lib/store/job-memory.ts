import type { FileStore } from "../contracts/file-store.ts";
import type { SlotRef } from "../contracts/runner.ts";
import type { Cursor, Memory } from "../contracts/source.ts";
import { Entry, Sequence } from "./entry.ts";

/** Most callers want only the newest cursor, and some want years of them. */
const MOST_READ_AT_ONCE = 32;

interface Kept extends SlotRef {
  piece: number;
  destinationNames: string[];
  cursor: Cursor;
}

/** The cursors of a job's successful runs into one destination, in the order of those runs. */
export class JobMemory implements Memory {
  readonly #files: FileStore;
  readonly #folder: string;
  readonly #destinationNames: string[];

  constructor(files: FileStore, folder: string, destinationNames: string[]) {
    this.#destinationNames = destinationNames;
    this.#files = files;
    this.#folder = folder;
  }

  async *cursors(): AsyncIterable<Cursor> {
    const length = await new Sequence<Kept>(this.#files, this.#folder).length();
    // Not through the sequence, which would keep them all in memory.
    const read = (index: number): Promise<Kept> =>
      new Entry<Kept>(this.#files, `${this.#folder}${index}.json`).require();
    for (let end = length, count = 1; end > 0; end -= count, count = Math.min(2 * count, MOST_READ_AT_ONCE)) {
      const batch = await Promise.all(Array.from({ length: Math.min(count, end) }, (_, back) => read(end - 1 - back)));
      for (const { cursor, destinationNames } of batch) {
        if (destinationNames.some((name) => this.#destinationNames.includes(name))) yield cursor;
      }
    }
  }

  /** Each piece is kept once, however often this is called, and never after those of a newer run. */
  async add({ runId, slot }: SlotRef, cursors: Cursor[]): Promise<void> {
    const kept = new Sequence<Kept>(this.#files, this.#folder);
    let index = await kept.length();
    for (let last = await kept.at(index - 1).get(); ; index++) {
      const piece = last?.runId === runId ? last.piece + 1 : 0;
      if (piece >= cursors.length || (last && last.runId !== runId && last.slot > slot)) return;
      last = await kept
        .at(index)
        .create({ runId, slot, piece, destinationNames: this.#destinationNames, cursor: cursors[piece]! });
    }
  }
}
