// Spark's Thrift server spends its time by the cell, so it is asked for each row as one value.
import { FerrylineError } from "../../contracts/errors.ts";
import { NULL_CELL, type Batch } from "../../contracts/rows.ts";
import { COLON, ZERO } from "../../rows/ascii.ts";

/** `sql` has the columns c0, c1… Each becomes `LENGTH:BYTES`, or nothing for a NULL, with colons between them. */
export function packedQuery(sql: string, columnCount: number): string {
  const cells = Array.from(
    { length: columnCount },
    (_, at) => `coalesce(CAST(octet_length(c${at}) AS STRING), ''), CAST(c${at} AS STRING)`,
  );
  return `SELECT CAST(concat_ws(':', ${cells.join(", ")}) AS BINARY) FROM (${sql}) unpacked`;
}

/** The cells stay where they are. */
export function unpacked({ rowCount, bytes, ...rows }: Batch, columnCount: number): Batch {
  const [starts, ends] = [new Int32Array(rowCount * columnCount), new Int32Array(rowCount * columnCount)];
  for (let row = 0, cell = 0; row < rowCount; row++) {
    const end = rows.ends[row]!;
    let at = rows.starts[row]!;
    for (let column = 0; column < columnCount; column++, cell++, at++) {
      const first = at;
      let length = 0;
      for (; at < end && bytes[at] !== COLON; at++) length = length * 10 + bytes[at]! - ZERO;
      if (at === first) starts[cell] = NULL_CELL;
      else {
        starts[cell] = ++at;
        ends[cell] = at += length;
      }
    }
    if (at !== end + 1) throw new FerrylineError("refused", "Spark sent a row whose values lack their stated lengths.");
  }
  return { rowCount, columnCount, bytes, starts, ends };
}
