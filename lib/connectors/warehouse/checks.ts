// Warehouses turn what they cannot hold into NULL or into something else, so each value is looked at before it is staged.
import { NULL_CELL, type Batch, type RejectRow } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { BatchEdits } from "../../rows/batch-edits.ts";
import { impossibleMoment, momentText, parseMoment } from "../../rows/calendar.ts";
import { isMisfit, preview, type Rule } from "../../rows/rule.ts";
import { isPlainDate, isPlainInstant, isPlainTimestamp } from "../../rows/time-bytes.ts";
import type { TypeOf } from "../../rows/types.ts";

export interface Check extends Rule {
  /** What it refuses, for `check` to show. */
  limit: string;
}

const OUT_OF_RANGE = { problem: "is no day of the years 1 to 9999" };

export function momentCheck(type: TypeOf<"date" | "timestamp" | "instant">): Check {
  const isPlain = { date: isPlainDate, timestamp: isPlainTimestamp, instant: isPlainInstant }[type.kind];
  const precision = "precision" in type ? type.precision : 0;
  return {
    limit: "dates outside the years 1 to 9999",
    passes: (bytes, start, end) => isPlain(bytes, start, end, precision),
    convert(text) {
      const moment = parseMoment(text);
      if (!moment || moment.beforeChrist || moment.year < 1 || moment.year > 9999) return OUT_OF_RANGE;
      return impossibleMoment(moment) ?? momentText(moment, type.kind);
    },
  };
}

/** Refuses values that hold a byte for which `isForbidden` is true. `what` names those, as in "a NUL character". */
export function byteCheck(what: string, reason: string, isForbidden: (byte: number) => boolean): Check {
  const forbidden = Uint8Array.from({ length: 256 }, (_, byte) => Number(isForbidden(byte)));
  const passes = (bytes: Buffer, start: number, end: number): boolean => {
    for (let at = start; at < end; at++) if (forbidden[bytes[at]!]) return false;
    return true;
  };
  return {
    limit: `values with ${what}`,
    passes,
    convert: (text) =>
      passes(Buffer.from(text), 0, Buffer.byteLength(text)) ? text : { problem: `holds ${what}, ${reason}` },
  };
}

/** `rules` has a list for each column. Each rule sees the value as it came, so at most one of a list may change it. */
export async function applyRules(
  batch: Batch,
  columns: (Column | null)[],
  rules: Rule[][],
  reject: RejectRow,
  edits = new BatchEdits(batch),
): Promise<Batch> {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  rules.forEach((own, column) => {
    for (const { passes, convert } of own) {
      for (let row = 0, cell = column; row < rowCount; row++, cell += columnCount) {
        const start = starts[cell]!;
        if (start === NULL_CELL || passes?.(bytes, start, ends[cell]!)) continue;
        const text = bytes.toString("utf8", start, ends[cell]);
        const result = convert(text);
        if (isMisfit(result)) edits.reject(row, columns[column]!.name, `${preview(text)} ${result.problem}`);
        else if (result !== text) edits.replace(cell, result);
      }
    }
  });
  const finished = edits.finish();
  for (const rejected of finished.rejects) await reject(rejected);
  return finished.batch;
}
