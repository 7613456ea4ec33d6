import type { Slice } from "../../contracts/destination.ts";
import type { Batch } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { encodeCells } from "../../rows/batch-edits.ts";
import type { SqlTarget } from "./design.ts";
import type { TableName } from "./dialect.ts";
import type { WorkArea } from "./work-area.ts";

/** Together, a numbered row's place in the order of reading. */
export const PLACE = ["_fl_slice", "_fl_row"];
const SLICES_PER_SPLIT = 2 ** 24;

export function ownColumn({ idioms }: WorkArea, name: string, kind: "text" | "bigint", declaration?: string): Column {
  const type = kind === "text" ? ({ kind } as const) : ({ kind: "integer", bits: 64 } as const);
  return { name, type, nullable: true, native: { family: "sql", declaration: declaration ?? idioms.types[kind] } };
}

export function loadedNames({ columns }: SqlTarget): string[] {
  return columns.flatMap((column) => (column ? [column.name] : []));
}

/** Where slices put their rows. A new table whose keys may repeat is filled from there, once the winners are known. */
export function stagingTable(area: WorkArea, target: SqlTarget): TableName {
  const work = area.workTable(target);
  return target.detail.definition && target.detail.order ? { ...work, name: `${work.name}_rows` } : work;
}

export function stagedColumns(area: WorkArea, { columns, detail }: SqlTarget): Column[] {
  const { numbering } = area.writer.merging;
  const own = columns.flatMap((column, index) => {
    const collation = detail.collations?.[index];
    if (!column || !collation || column.native!.collation) return column ?? [];
    return { ...column, native: { ...column.native!, declaration: `${column.native!.declaration} ${collation}` } };
  });
  if (!detail.order) return own;
  const declarations = [numbering?.slice, numbering?.row];
  return [...own, ...PLACE.map((name, place) => ownColumn(area, name, "bigint", declarations[place]))];
}

export type LoadRows = (rows: AsyncIterable<Batch> | Batch[]) => Promise<number>;

/** Loads a slice's rows into a table that has the `stagedColumns`. Call it inside the slice's transaction. */
export async function stagingLoader(area: WorkArea, table: string, target: SqlTarget, slice: Slice): Promise<LoadRows> {
  const { writer } = area;
  const { numbering } = writer.merging;
  const sliceNumber = slice.split * SLICES_PER_SPLIT + slice.sequence;
  if (target.detail.order && numbering) await writer.execute(numbering.begin(sliceNumber));
  if (!target.detail.order || numbering) return (rows) => writer.load(table, target.columns, rows, target.encoding);

  const columns = [...target.columns, ...PLACE.map((name) => ownColumn(area, name, "bigint"))];
  let next = 0;
  const number = (batch: Batch): Batch => numbered(batch, sliceNumber, (next += batch.rowCount) - batch.rowCount);
  async function* numberAll(batches: AsyncIterable<Batch>): AsyncIterable<Batch> {
    for await (const batch of batches) yield number(batch);
  }
  return (rows) => writer.load(table, columns, Array.isArray(rows) ? rows.map(number) : numberAll(rows));
}

function numbered(batch: Batch, slice: number, firstRow: number): Batch {
  const { rowCount, bytes } = batch;
  const columnCount = batch.columnCount + PLACE.length;
  const [starts, ends] = [new Int32Array(rowCount * columnCount), new Int32Array(rowCount * columnCount)];
  const [texts, cells]: [string[], number[]] = [[], []];
  for (let row = 0, from = 0, to = 0; row < rowCount; row++) {
    for (const rowEnd = from + batch.columnCount; from < rowEnd; from++, to++) {
      starts[to] = batch.starts[from]!;
      ends[to] = batch.ends[from]!;
    }
    texts.push(String(slice), String(firstRow + row));
    cells.push(to++, to++);
  }
  const added = encodeCells(texts, cells, { starts, ends }, bytes.length);
  return { rowCount, columnCount, bytes: Buffer.concat([bytes, added]), starts, ends };
}
