import type { Batch, Reject } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { rowValues } from "../../rows/batch.ts";
import type { SqlTarget } from "./design.ts";
import type { Reader, Selection, TableName } from "./dialect.ts";
import { qualified } from "./names.ts";
import { stagedWorkLost } from "./perform.ts";
import type { WorkArea } from "./work-area.ts";

function ownColumn(name: string, declaration: "text" | "bigint"): Column {
  const type = declaration === "text" ? ({ kind: "text" } as const) : ({ kind: "integer", bits: 64 } as const);
  return { name, type, nullable: true, native: { family: "sql", declaration } };
}

const WHY = [ownColumn("_fl_reason", "text"), ownColumn("_fl_column", "text")];
/** What a table of sifted rows has after the work table's columns. */
export const SIFTED_COLUMNS = [...WHY, ownColumn("_fl_round", "bigint"), ownColumn("_fl_rank", "bigint")];

export function siftedTable(area: WorkArea, target: SqlTarget): TableName {
  const work = area.workTable(target);
  return { ...work, name: `${work.name}_dirty` };
}

/** The control row that counts what a round took out of a table. */
export function siftedRowName({ load }: WorkArea, round: number, table: number): string {
  return `sifted ${load.generation} ${round} ${table}`;
}

export interface SiftedSelection {
  target: SqlTarget;
  selection: Selection;
  rows: number;
}

/** Undefined when the round took nothing out of the table. */
export async function siftedSelection(
  area: WorkArea,
  round: number,
  table: number,
): Promise<SiftedSelection | undefined> {
  const rows = Number((await area.row(siftedRowName(area, round, table)))?.detail ?? 0);
  if (rows === 0) return undefined;
  const target = area.targets[table]!;
  const columns = [...WHY, ...target.columns.filter((column) => column !== null)];
  const expressions = columns.map(({ name }) => area.syntax.name(name));
  const from = qualified(area.syntax, siftedTable(area, target));
  return {
    target,
    rows,
    selection: { columns, expressions, from, conditions: [`_fl_round = ${round}`], ranged: false },
  };
}

export async function* readSifted(reader: Reader, { target, selection, rows }: SiftedSelection): AsyncIterable<Reject> {
  let seen = 0;
  await reader.begin(undefined);
  for await (const batch of reader.select(selection, {})) {
    for (let row = 0; row < batch.rowCount; row++, seen++) {
      const [reason, column, ...values] = rowValues(batch as Batch, row);
      const spread = target.columns.map((each) => (each ? (values.shift() ?? null) : null));
      yield { reason: reason!, column: column ?? undefined, row: spread };
    }
  }
  if (seen !== rows) throw stagedWorkLost();
}
