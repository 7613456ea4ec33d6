import type { FileStore } from "../contracts/file-store.ts";
import type { SlotRef } from "../contracts/runner.ts";
import type { Cursor, Memory } from "../contracts/source.ts";
import { Entry, Sequence } from "./entry.ts";

interface Kept extends SlotRef {
  piece: number;
  cursor: Cursor;
}

/** The cursors of a job's successful runs, in the order of those runs. */
export class JobMemory implements Memory {
  readonly #files: FileStore;
  readonly #folder: string;

  constructor(files: FileStore, folder: string) {
    this.#files = files;
    this.#folder = folder;
  }

  async *cursors(): AsyncIterable<Cursor> {
    const length = await new Sequence<Kept>(this.#files, this.#folder).length();
    // Not through the sequence, which would keep them all in memory.
    for (let index = length - 1; index >= 0; index--) {
      yield (await new Entry<Kept>(this.#files, `${this.#folder}${index}.json`).require()).cursor;
    }
  }

  /** Each piece is kept once, however often this is called, and never after those of a newer run. */
  async add({ runId, slot }: SlotRef, cursors: Cursor[]): Promise<void> {
    const kept = new Sequence<Kept>(this.#files, this.#folder);
    let index = await kept.length();
    for (let last = await kept.at(index - 1).get(); ; index++) {
      const piece = last?.runId === runId ? last.piece + 1 : 0;
      if (piece >= cursors.length || (last && last.runId !== runId && last.slot > slot)) return;
      last = await kept.at(index).create({ runId, slot, piece, cursor: cursors[piece]! });
    }
  }
}
