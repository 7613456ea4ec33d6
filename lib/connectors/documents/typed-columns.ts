import type { Target } from "../../contracts/destination.ts";
import type { Column, LogicalType, Table } from "../../contracts/schema.ts";
import { typedTable } from "../../inference/typed-table.ts";
import type { Job } from "../../job/job.ts";
import { tableJob } from "../../job/tables.ts";
import { looseName } from "../../mapping/names.ts";

export interface TypedColumns {
  columns: Column[];
  finish<T extends Target>(this: void, target: T): T;
}

/**
 * The columns as documents take them. `typeFor` says what the store makes of a type. Values that come as JSON stay
 * JSON, since a field may have another type in each document. Other text of no declared type is given one.
 */
export async function typedColumns(
  job: Job,
  source: Table,
  typeFor: (column: Column) => LogicalType,
  interpreted: number[] = [],
): Promise<TypedColumns> {
  // A converter would see the quotes of a JSON string.
  const converts = tableJob(job, source).mapping.fields.some(({ convert }) => convert.length > 0);
  const staysJson = ({ untyped }: Column, place: number): boolean =>
    !!untyped?.notation.json &&
    !untyped.notation.mixed &&
    !untyped.notation.datePattern &&
    !converts &&
    !interpreted.includes(place);
  const given = source.columns.map((column, place): Column =>
    staysJson(column, place) ? { name: column.name, type: { kind: "json", storage: "text" }, nullable: true } : column,
  );
  const { table, finish } = await typedTable({ ...source, columns: given }, { keepsScale: true });
  return {
    finish,
    columns: table.columns.map((column) => ({ name: column.name, type: typeFor(column), nullable: true })),
  };
}

export function isConverted(job: Job, table: Table, column: string): boolean {
  return tableJob(job, table).mapping.fields.some(
    (field) =>
      field.convert.length > 0 && looseName(field.to ?? ("from" in field ? field.from : "")) === looseName(column),
  );
}

export function withoutNulls(columns: Column[], places: number[]): Column[] {
  return columns.map((column, place) => (places.includes(place) ? { ...column, nullable: false } : column));
}
