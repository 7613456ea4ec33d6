import type { Reject } from "../../lib/contracts/rows.ts";
import type { Column } from "../../lib/contracts/schema.ts";
import type { Range } from "../../lib/formats/format.ts";
import { jsonFormat } from "../../lib/formats/json/format.ts";
import type { JsonReading, JsonWriting } from "../../lib/job/formats/json.ts";
import { batchOf } from "../../lib/rows/batch.ts";
import { collect, memoryFile, rowsOf, streamOf, type Row } from "../files/harness.ts";

export function openJson(content: string | Buffer, json: JsonReading = {}) {
  return jsonFormat({ reading: { json } }).open({ ...memoryFile(content), place: "a.json" });
}

export interface How {
  stepBytes?: number;
  range?: Range;
  isDocument?: (name: string) => boolean;
}

/** A row has no entry for a NULL. `error` is what ended the reading early. */
export async function readJson(content: string | Buffer, json: JsonReading = {}, how: How = {}) {
  const rows: Record<string, string>[] = [];
  const rejects: Reject[] = [];
  const stops: { end: number; rows: number; rejects: number }[] = [];
  let names: string[] = [];
  let error: string | undefined;
  let lines: (number | undefined)[] = [];
  try {
    const reader = await openJson(content, json);
    const reject = async (rejected: Reject) => void rejects.push(rejected);
    const reading = { stepBytes: how.stepBytes ?? Infinity, reject, isDocument: how.isDocument };
    for await (const { batch, columns, end } of reader.read(how.range ?? { start: 0, end: reader.extent }, reading)) {
      names = columns!.map(({ name }) => name);
      for (const row of rowsOf(batch)) {
        rows.push(Object.fromEntries(row.flatMap((value, index) => (value === null ? [] : [[names[index], value]]))));
      }
      stops.push({ end, rows: rows.length, rejects: rejects.length });
    }
    lines = await reader.lines!.at(rejects.map(({ origin }) => origin!.offset));
    await reader.lines!.close();
  } catch (thrown) {
    if (!(thrown instanceof Error) || thrown.name !== "FerrylineError") throw thrown;
    error = thrown.message;
  }
  return { names, rows, rejects: rejects.map((reject, index) => ({ ...reject, line: lines[index] })), stops, error };
}

export async function writeJson(columns: Column[], rows: Row[], json: JsonWriting = {}) {
  const rejects: Reject[] = [];
  const reject = async (rejected: Reject) => void rejects.push(rejected);
  const chunks = jsonFormat({ writing: { json } }).encode(columns, streamOf(batchOf(rows, columns.length)), { reject });
  return { text: Buffer.concat(await collect(chunks)).toString(), rejects };
}

export function linesOf(records: unknown[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}
