import { NULL_CELL, type Batch, type Reject } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import type { FileReader } from "../../formats/format.ts";
import { batchOf } from "../../rows/batch.ts";
import { partitionsIn } from "./hive.ts";

/** Adds a column for each `key=value` folder in a file's path, unless the file has one of that name itself. */
export function withPartitionColumns(reader: FileReader, path: string): FileReader {
  const partitions = partitionsIn(path);
  const lackedBy = (columns: Column[]): Column[] =>
    [...partitions.keys()]
      .filter((name) => !columns.some((column) => column.name === name))
      .map((name) => reader.folderColumns?.get(name) ?? { name, type: { kind: "text" }, nullable: true });
  const valuesOf = (columns: Column[]): (string | null)[] => columns.map(({ name }) => partitions.get(name)!);
  const added = lackedBy(reader.columns);
  if (added.length === 0) return reader;

  return {
    ...reader,
    columns: [...reader.columns, ...added],
    // A folder's value is plain text, even beside JSON.
    notation:
      reader.notation && ((name) => ({ ...reader.notation!(name), ...(partitions.has(name) && { json: false }) })),
    passage: undefined,
    async *read(range, reading) {
      const reject = ({ row, ...rest }: Reject): Promise<void> =>
        reading.reject({ ...rest, row: typeof row === "string" ? row : [...row, ...valuesOf(added)] });
      for await (const { batch, end, columns } of reader.read(range, { ...reading, reject })) {
        const lacked = columns ? lackedBy(columns) : added;
        yield { batch: withConstants(batch, valuesOf(lacked)), end, columns: columns && [...columns, ...lacked] };
      }
    },
  };
}

function withConstants(batch: Batch, values: (string | null)[]): Batch {
  const constants = batchOf([values], values.length);
  const columnCount = batch.columnCount + values.length;
  const starts = new Int32Array(batch.rowCount * columnCount);
  const ends = new Int32Array(starts.length);
  const shift = batch.bytes.length;
  for (let from = 0, to = 0; to < starts.length;) {
    for (const rowEnd = from + batch.columnCount; from < rowEnd; from++, to++) {
      starts[to] = batch.starts[from]!;
      ends[to] = batch.ends[from]!;
    }
    for (let value = 0; value < values.length; value++, to++) {
      starts[to] = values[value] === null ? NULL_CELL : constants.starts[value]! + shift;
      ends[to] = constants.ends[value]! + shift;
    }
  }
  return { ...batch, columnCount, bytes: Buffer.concat([batch.bytes, constants.bytes]), starts, ends };
}
