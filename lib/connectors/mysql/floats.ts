import { NULL_CELL, type Batch } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { BatchEdits } from "../../rows/batch-edits.ts";

/**
 * MySQL reads a FLOAT by way of a double. That turns the shortest text of one float into its neighbour, and puts that
 * of the largest out of range. Their exact values are read as they should be.
 */
const MISREAD: Record<string, string> = {
  "7.038531e-26": "7.038530691851209e-26",
  "3.4028235e+38": "3.4028234663852886e+38",
};
const SHORTEST_MISREAD = 12;
const EXPONENT_MARK = 0x65;

/** The server sends a FLOAT widened to a double. */
export function shortestFloat(widened: number): string {
  if (Object.is(widened, -0)) return "-0";
  const float = Math.fround(widened);
  for (let digits = 6; ; digits++) {
    const short = Number(widened.toPrecision(digits));
    // A double halfway between two floats does not tell on which side its text lay.
    const mirrored = 2 * short - float;
    const halfway = mirrored !== float && Math.fround(mirrored) === mirrored;
    if (Math.fround(short) === float && !halfway) return String(short);
  }
}

/**
 * SQL for a DOUBLE(M,D). The server rounds to D places inexactly, so -0.001 is stored as -0.0010000000000000009, and
 * prints as it was given. A view's column may have such a type and many more digits, which are kept.
 */
export function withoutRoundingTail(column: string): string {
  const [stored, printed] = [`${column} * 1e0`, `CAST(${column} AS CHAR) * 1e0`];
  return `IF(ABS(${stored} - ${printed}) <= ${Number.EPSILON} * GREATEST(1, ABS(${stored})), ${printed}, ${stored})`;
}

/** Spells out the floats that the server would misread. */
export function withReadableFloats(batch: Batch, columns: (Column | null)[]): Batch {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  const edits = new BatchEdits(batch);
  columns.forEach((column, index) => {
    if (column?.type.kind !== "float" || column.type.bits !== 32) return;
    for (let cell = index; cell < rowCount * columnCount; cell += columnCount) {
      const start = starts[cell]!;
      const end = ends[cell]!;
      if (start === NULL_CELL || end - start < SHORTEST_MISREAD || bytes[end - 4] !== EXPONENT_MARK) continue;
      const text = bytes.toString("latin1", start, end);
      const sign = text.startsWith("-") ? "-" : "";
      const exact = MISREAD[text.slice(sign.length)];
      if (exact) edits.replace(cell, sign + exact);
    }
  });
  return edits.finish().batch;
}
