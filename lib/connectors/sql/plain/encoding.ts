import { FerrylineError } from "../../../contracts/errors.ts";
import { NULL_CELL, type Batch, type Rows } from "../../../contracts/rows.ts";
import type { Column } from "../../../contracts/schema.ts";
import { impossibleMoment, parseMoment, type Moment } from "../../../rows/calendar.ts";
import { isMisfit, preview, type Misfit } from "../../../rows/rule.ts";
import { SqlError, type Culprit } from "../errors.ts";

/** From canonical text to what the driver takes. It refuses what the driver or the server would change. */
export type Encoder<Value = unknown> = (text: string) => Value | Misfit;

export function badRows(url: string, culprits: Culprit[]): SqlError {
  const { reason, column } = culprits[0]!;
  return new SqlError("refused", url, { reason, column, culprits, state: "22000", condition: "bad-rows" });
}

/** `encoders` has one for each column that is not null. Throws `bad-rows`, naming every row that does not fit. */
export function encodeRows(url: string, batch: Batch, columns: (Column | null)[], encoders: Encoder[]): unknown[][] {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  const places = columns.flatMap((column, index) => (column ? [index] : []));
  const rows: unknown[][] = [];
  const culprits: Culprit[] = [];
  for (let row = 0; row < rowCount; row++) {
    const values: unknown[] = [];
    for (const [place, index] of places.entries()) {
      const cell = row * columnCount + index;
      const text = starts[cell] === NULL_CELL ? null : bytes.toString("utf8", starts[cell], ends[cell]);
      const value = text === null ? null : encoders[place]!(text);
      if (isMisfit(value)) {
        culprits.push({ row, column: columns[index]!.name, reason: `${preview(text!)} ${value.problem}` });
        break;
      }
      values.push(value);
    }
    rows.push(values);
  }
  if (culprits.length > 0) throw badRows(url, culprits);
  return rows;
}

/** `load` answers the server's count. */
export async function loadByBatch(
  table: string,
  rows: AsyncIterable<Rows> | Rows[],
  load: (batch: Batch) => Promise<number>,
): Promise<number> {
  let loaded = 0;
  for await (const batch of rows as AsyncIterable<Batch>) {
    const count = batch.rowCount === 0 ? 0 : await load(batch);
    if (count !== batch.rowCount)
      throw new FerrylineError("refused", `${table} took ${count} of ${batch.rowCount} rows.`);
    loaded += count;
  }
  return loaded;
}

export function bytesOf(text: string): Buffer {
  return Buffer.from(text.slice("\\x".length), "hex");
}

/** Refuses what only other systems know, such as infinity or a zero date. */
export function realMoment(text: string): Moment | Misfit {
  const moment = parseMoment(text);
  if (!moment || moment.beforeChrist || moment.year > 9999) return { problem: "is outside the years 1 to 9999" };
  return impossibleMoment(moment) ?? moment;
}
