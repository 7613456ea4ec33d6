import type { RowGroup } from "hyparquet";
import type { RejectRow } from "../../contracts/rows.ts";
import { BatchEdits } from "../../rows/batch-edits.ts";
import { BATCH_BYTES } from "../../rows/batch.ts";
import { Batcher } from "../columnar/batcher.ts";
import type { Shape, Vector } from "../columnar/vector.ts";
import type { DecodedRows, InputFile, Range } from "../format.ts";
import { openChunks } from "./chunk-bytes.ts";
import { decompressorFor } from "./codecs.ts";
import { decoding, ensure, unsupported } from "./errors.ts";
import { isNested, leavesOf, type Field } from "./fields.ts";
import { FlatCursor, type Cursor } from "./flat-cursor.ts";
import { NestedCursor } from "./nested-cursor.ts";
import type { Chunk } from "./pages.ts";
import type { Meaning } from "./read-types.ts";

export interface Schema {
  fields: Field[];
  /** For each leaf, in order. */
  meanings: Map<Field, Meaning>;
  /** For each column. */
  shapes: Shape[];
}

/** With its rows' numbers in the file. */
export interface Group extends Range {
  number: number;
  metadata: RowGroup;
}

const CELL_OVERHEAD_BYTES = 4;

/** The rows of a group that lie in the range. */
export async function* readGroup(
  file: InputFile,
  schema: Schema,
  group: Group,
  range: Range,
  { reject, stepBytes }: { reject: RejectRow; stepBytes: number },
): AsyncIterable<DecodedRows> {
  const names = schema.fields.map(({ element }) => element.name);
  const cursors = await decoding(file.place, `row group ${group.number}`, () => openCursors(file, schema, group));
  const batcher = new Batcher(schema.shapes);
  let column = 0;
  const part = (): string => `row group ${group.number}, column ${names[column]}`;

  for (let row = group.start; row < Math.min(range.end, group.end);) {
    const misfits: { row: number; column: number }[] = [];
    let rowCount = (row < range.start ? range.start : Math.min(range.end, group.end)) - row;
    const vectors: Vector[] = [];
    await decoding(file.place, part, async () => {
      let rowBytes = 0;
      for (column = 0; column < cursors.length; column++) {
        const cursor = cursors[column]!;
        if (cursor.ready === 0) await cursor.load();
        rowCount = Math.min(rowCount, cursor.ready);
        rowBytes += cursor.rowBytes + CELL_OVERHEAD_BYTES;
      }
      rowCount = Math.min(rowCount, Math.ceil(Math.min(BATCH_BYTES, stepBytes) / rowBytes));
      for (column = 0; column < cursors.length; column++) {
        vectors.push(cursors[column]!.take(rowCount, (row) => misfits.push({ row, column })));
        ensure(row + rowCount < group.end || cursors[column]!.ready === 0, "it has more rows than its row group");
      }
    });
    const first = row;
    row += rowCount;
    if (first < range.start) continue;

    const { batch, badCells } = batcher.batch(rowCount, vectors);
    const offsets = new Float64Array(rowCount);
    for (let index = 0; index < rowCount; index++) offsets[index] = first + index;
    const edits = new BatchEdits({ ...batch, origin: { file: file.place, offsets } });
    for (const bad of badCells) edits.reject(bad.row, names[bad.column]!, bad.reason);
    for (const bad of misfits)
      edits.reject(bad.row, names[bad.column]!, "it holds invalid UTF-8, or an impossible time");
    const { batch: kept, rejects } = edits.finish();
    for (const rejected of rejects) await reject(rejected);
    yield { batch: kept, end: row };
  }
}

async function openCursors(
  file: InputFile,
  { fields, meanings }: Schema,
  { metadata: group }: Group,
): Promise<Cursor[]> {
  ensure(group.columns.length === meanings.size, "it has other columns than the file");
  if (group.columns.some((chunk) => chunk.crypto_metadata ?? chunk.file_path)) {
    throw unsupported(
      file.place,
      "has columns that are encrypted or kept in other files",
      "Export it as a plain file.",
    );
  }
  const metadatas = group.columns.map((chunk) => chunk.meta_data!);
  const bytes = await openChunks(file, metadatas);
  const chunks = new Map<Field, Chunk>();
  for (const [field, meaning] of meanings) {
    const metadata = metadatas[chunks.size]!;
    ensure(metadata.type === field.element.type, `${field.element.name} has another type than in the schema`);
    const decompress = await decompressorFor(file.place, metadata.codec);
    chunks.set(field, { field, meaning, metadata, bytes: bytes[chunks.size]!, decompress });
  }
  return fields.map((field) => {
    const own = leavesOf(field).map((leaf) => chunks.get(leaf)!);
    return isNested(field) ? new NestedCursor(field, own) : new FlatCursor(own[0]!);
  });
}
