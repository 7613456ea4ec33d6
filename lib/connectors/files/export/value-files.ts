import { NULL_CELL, type Batch, type Rows } from "../../../contracts/rows.ts";
import type { Column } from "../../../contracts/schema.ts";
import { BatchEdits } from "../../../rows/batch-edits.ts";
import type { Uploads } from "./uploads.ts";

export interface ValueFiles {
  columns: Column[];
  valueColumns: number[];
  /** The table's. */
  folder: string;
  nextPath: () => string;
}

/** Stages each value as a file, and leaves in its cell the file's path from the table's folder. */
export async function* withValueFiles(
  input: AsyncIterable<Rows>,
  uploads: Uploads,
  { columns, valueColumns, folder, nextPath }: ValueFiles,
): AsyncIterable<Batch> {
  for await (const batch of input as AsyncIterable<Batch>) {
    const edits = new BatchEdits(batch);
    const files = [];
    for (let row = 0; row < batch.rowCount; row++) {
      for (const column of valueColumns) {
        const cell = row * batch.columnCount + column;
        if (batch.starts[cell] === NULL_CELL) continue;
        const text = batch.bytes.subarray(batch.starts[cell], batch.ends[cell]);
        const isBinary = columns[column]!.type.kind === "binary";
        const path = nextPath();
        files.push({ path, content: [isBinary ? Buffer.from(text.toString("latin1", "\\x".length), "hex") : text] });
        edits.replace(cell, path.slice(folder.length));
      }
    }
    if (files.length > 0) await uploads.stage(files);
    yield edits.finish().batch;
  }
}
