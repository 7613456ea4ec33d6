// What HiveServer2 gives for a query: columns of values, each with a bit for every NULL.
import { NULL_CELL, type Batch } from "../../contracts/rows.ts";
import type { TextRow } from "../sql/dialect.ts";
import { field, type Reply, type Strings } from "./thrift.ts";

type Values = Strings | (boolean | number | bigint)[];

/** By TTypeId. The protocol does not tell what an array, map or structure holds. */
const TYPE_NAMES = [
  ...["boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "timestamp", "binary"],
  ...["array", "map", "struct", "uniontype", "string", "decimal", "void", "date", "varchar", "char"],
  ...["interval_year_month", "interval_day_time", "timestamp with local time zone"],
];

function isNull(nulls: Buffer, row: number): boolean {
  return ((nulls[row >> 3] ?? 0) & (1 << (row & 7))) !== 0;
}

export function rowCountOf(columns: Reply[]): number {
  return field<Values>(columns[0], 1)?.length ?? 0;
}

export function textRowsOf(columns: Reply[]): TextRow[] {
  return Array.from({ length: rowCountOf(columns) }, (_, row) =>
    columns.map((column) =>
      isNull(field<Buffer>(column, 2)!, row) ? null : String(field<Values>(column, 1)!.at(row)),
    ),
  );
}

/** For columns of strings and binary values. The cells stay where they are in the reply. */
export function batchOfColumns(columns: Reply[]): Batch {
  const [rowCount, columnCount] = [rowCountOf(columns), columns.length];
  const [starts, ends] = [new Int32Array(rowCount * columnCount), new Int32Array(rowCount * columnCount)];
  columns.forEach((column, index) => {
    const [values, nulls] = [field<Strings>(column, 1)!.starts, field<Buffer>(column, 2)!];
    for (let row = 0, cell = index; row < rowCount; row++, cell += columnCount) {
      starts[cell] = isNull(nulls, row) ? NULL_CELL : values[row]!;
      ends[cell] = values[row + 1]! - 4;
    }
  });
  return { rowCount, columnCount, bytes: field<Strings>(columns[0], 1)!.bytes, starts, ends };
}

/** The name and declaration in a TColumnDesc. */
export function declarationOf(description: Reply): [string, string] {
  const primitive = field<Reply>(field<Reply[]>(description, 2, 1)![0], 1);
  const qualifiers = field<Map<string, Reply>>(primitive, 2, 1);
  const sizes = ["characterMaximumLength", "precision", "scale"].flatMap(
    (name) => field<number>(qualifiers?.get(name), 1) ?? [],
  );
  const type = TYPE_NAMES[field<number>(primitive, 1) ?? -1] ?? "unknown";
  return [String(field<Buffer>(description, 1)), sizes.length > 0 ? `${type}(${sizes.join(",")})` : type];
}
