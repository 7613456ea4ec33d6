import { NULL_CELL, type Batch } from "../contracts/rows.ts";

/** The same rows in other columns: for each of those, its place in the batch, or -1 for NULLs. No bytes move. */
export function realigned(batch: Batch, places: number[]): Batch {
  const { rowCount, columnCount } = batch;
  if (places.length === columnCount && places.every((place, index) => place === index)) return batch;
  const starts = new Int32Array(rowCount * places.length);
  const ends = new Int32Array(starts.length);
  for (let row = 0, cell = 0; row < rowCount; row++) {
    for (const place of places) {
      starts[cell] = place < 0 ? NULL_CELL : batch.starts[row * columnCount + place]!;
      ends[cell++] = place < 0 ? 0 : batch.ends[row * columnCount + place]!;
    }
  }
  return { ...batch, columnCount: places.length, starts, ends };
}
