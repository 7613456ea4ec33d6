import type { Receipt, Slice, SliceInput } from "../../contracts/destination.ts";
import { NULL_CELL, type Batch, type Reject } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { Sink } from "../../formats/columnar/sink.ts";
import { rejectOf } from "../../rows/batch.ts";
import { preview } from "../../rows/rule.ts";
import { scalarEncoder, type Encode } from "./encoders.ts";
import { nestedEncoder, type Context } from "./nested-encoder.ts";
import { name, qualified } from "./syntax.ts";
import { isNested, typeOf } from "./types.ts";
import { stagingStatement, token, type WorkTables } from "./work-tables.ts";

/** Each insert makes a part, so they should be few. A whole one is sent at once, so a slow source times none out. */
const INSERT_BYTES = 32 * 1024 * 1024;

interface Field {
  index: number;
  name: string;
  nullable: boolean;
  encode: Encode;
}

/** A receipt's `output` is the name of a table of the attempt's own. */
export async function writeSlice(
  work: WorkTables,
  timeZone: string,
  slice: Slice,
  input: SliceInput,
): Promise<Receipt<string>> {
  const { client } = work;
  const target = work.targets[slice.table]!;
  const fields = await fieldsOf(target.columns, { isModern: (await client.server()).isModern, timeZone });
  const staged = work.beside(target, `slice_${slice.split}_${token()}`);
  await client.execute(stagingStatement(staged, target));

  const into = `${qualified(staged)} (${fields.map((field) => name(field.name)).join(", ")})`;
  const limit = Math.min(INSERT_BYTES, (input.bufferBytes ?? Infinity) / 2);
  let [sink, spare] = [new Sink(), new Sink()];
  let sending: Promise<void> | undefined;
  const send = async (): Promise<void> => {
    await sending;
    sending = client.insert(into, [sink.drain()]);
    // The next wait hears of a failure.
    sending.catch(() => undefined);
    [sink, spare] = [spare, sink];
  };
  for await (const batch of input.rows as AsyncIterable<Batch>) {
    for (const rejected of encodeRows(batch, fields, sink)) await input.reject(rejected);
    if (sink.length >= limit) await send();
  }
  if (sink.length > 0) await send();
  await sending;
  return {
    ...slice,
    ...(await input.tally()),
    rowsWritten: await client.count(qualified(staged)),
    output: staged.name,
  };
}

async function fieldsOf(columns: (Column | null)[], context: Context): Promise<Field[]> {
  const fields: Field[] = [];
  for (const [index, column] of columns.entries()) {
    if (!column) continue;
    const type = typeOf(column);
    const encode = isNested(type)
      ? await nestedEncoder(type, context)
      : scalarEncoder(type, column.type, context.isModern)!;
    fields.push({ index, name: column.name, nullable: type.nullable, encode });
  }
  return fields;
}

function encodeRows(batch: Batch, fields: Field[], sink: Sink): Reject[] {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  const rejects: Reject[] = [];
  for (let row = 0; row < rowCount; row++) {
    const rowStart = sink.length;
    for (const field of fields) {
      const cell = row * columnCount + field.index;
      const start = starts[cell]!;
      if (field.nullable) {
        sink.reserve(1);
        sink.bytes[sink.length++] = start === NULL_CELL ? 1 : 0;
        if (start === NULL_CELL) continue;
      }
      const problem = start === NULL_CELL ? "is not allowed" : field.encode(bytes, start, ends[cell]!, sink);
      if (problem === undefined) continue;
      const value = start === NULL_CELL ? "NULL" : preview(bytes.toString("utf8", start, ends[cell]));
      rejects.push(rejectOf(batch, row, `${value} ${problem}`, field.name));
      sink.length = rowStart;
      break;
    }
  }
  return rejects;
}
