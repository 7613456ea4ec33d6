import { NULL_CELL, type Batch } from "../../contracts/rows.ts";
import type { Shape } from "../columnar/vector.ts";

export interface RowLimit {
  bytes: number;
  tooLong(this: void): Error;
}

/** A binary value counts by its bytes, and not by the two digits that a batch has for each. */
export function requireShortRows({ rowCount, bytes, starts, ends }: Batch, shapes: Shape[], limit: RowLimit): void {
  if (bytes.length <= limit.bytes) return;
  for (let row = 0, cell = 0; row < rowCount; row++) {
    let size = 0;
    for (const { kind } of shapes) {
      if (starts[cell] !== NULL_CELL) size += (ends[cell]! - starts[cell]!) / (kind === "binary" ? 2 : 1);
      cell++;
    }
    if (size > limit.bytes) throw limit.tooLong();
  }
}
