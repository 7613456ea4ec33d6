import { NULL_CELL, type Batch, type Rows } from "../../../contracts/rows.ts";
import { isBatch, sliceBatch } from "../../../rows/batch.ts";

const STEPS_IN_FILE = 16;

/** Shares one stream of rows out among files that end at a size. */
export class Roller {
  readonly #input: AsyncIterator<Rows>;
  readonly #fileBytes: number;
  /** What the last file had no room for. */
  #left: Rows | undefined;

  constructor(input: AsyncIterator<Rows>, fileBytes: number) {
    this.#input = input;
    this.#fileBytes = fileBytes;
  }

  get hasMore(): boolean {
    return this.#left !== undefined;
  }

  /** The rows of the next file, which has at least one, however long. `written` tells how large it has grown. */
  async *nextFile(written: () => number): AsyncIterable<Rows> {
    for (let isFirst = true; ; isFirst = false) {
      const rows = (this.#left ??= (await this.#input.next()).value as Rows | undefined);
      if (!rows) return;
      const room = this.#fileBytes - written();
      const fitting =
        room === Infinity || !isBatch(rows) ? (room > 0 ? rows.rowCount : 0) : this.#rowsToTake(rows, room);
      if (fitting === 0 && !isFirst) return;
      const taken = Math.max(fitting, 1);
      const isCut = isBatch(rows) && taken < rows.rowCount;
      this.#left = isCut ? sliceBatch(rows, taken, rows.rowCount) : undefined;
      yield isCut ? sliceBatch(rows, 0, taken) : rows;
    }
  }

  /** A format that holds bytes back seems to have more room than it has, so it gets its rows a few at a time. */
  #rowsToTake(batch: Batch, room: number): number {
    return (
      rowsWithin(batch, Math.min(room, this.#fileBytes / STEPS_IN_FILE)) || rowsWithin(sliceBatch(batch, 0, 1), room)
    );
  }
}

/** By the size of their text, with a delimiter for each cell. */
function rowsWithin({ rowCount, columnCount, starts, ends }: Batch, room: number): number {
  for (let cell = 0; cell < rowCount * columnCount; cell++) {
    room -= starts[cell] === NULL_CELL ? 1 : ends[cell]! - starts[cell]! + 1;
    if (room < 0) return Math.floor(cell / columnCount);
  }
  return rowCount;
}
