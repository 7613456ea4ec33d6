// The columns that documents show.
import { isDeepStrictEqual } from "node:util";
import type { Column, LogicalType } from "../../../contracts/schema.ts";
import { unite } from "../../../inference/unite.ts";
import { Type, UUID_SUBTYPE } from "./elements.ts";

export const FAMILY = "mongodb";

/** Binary values count as three types: bytes, a UUID, and any other subtype. */
export const UUID = 20;
const OTHER = 0;

const JSON_TYPE: LogicalType = { kind: "json", storage: "text" };
const TYPES = new Map<number, [declaration: string, type: LogicalType]>([
  [Type.double, ["double", { kind: "float", bits: 64 }]],
  [Type.string, ["string", { kind: "text" }]],
  [Type.binary, ["binData", { kind: "binary" }]],
  [UUID, ["uuid", { kind: "uuid" }]],
  [Type.objectId, ["objectId", { kind: "text", maxChars: 24 }]],
  [Type.boolean, ["bool", { kind: "boolean" }]],
  [Type.date, ["date", { kind: "instant", precision: 3 }]],
  // Most drivers choose between the two integers by the value, so a later document would have the wider one.
  [Type.int32, ["int", { kind: "integer", bits: 64 }]],
  [Type.int64, ["long", { kind: "integer", bits: 64 }]],
  [Type.decimal, ["decimal", { kind: "decimal" }]],
]);

/** A value's type, as far as columns tell types apart. Below 32, so that a set of them is one number. */
export function sortOf(type: number, bytes: Buffer, start: number): number {
  if (type !== Type.binary) return type > Type.decimal ? OTHER : type;
  const subtype = bytes[start + 4];
  return subtype === 0 ? type : subtype === UUID_SUBTYPE && bytes.readInt32LE(start) === 16 ? UUID : OTHER;
}

/** For a field whose values were of this set of sorts. See `Column.observed`. */
export function columnOf(name: string, sorts: number, exact: boolean): Column {
  const base = { name, nullable: true, observed: { whole: false, exact } };
  let columns: Column[] = [{ ...base, type: { kind: "text" }, onlyNulls: true }];
  for (let sort = 0; sort <= UUID; sort++) {
    if (!(sorts & (1 << sort)) || sort === Type.null) continue;
    const [declaration, type = JSON_TYPE] = TYPES.get(sort) ?? [];
    const native = declaration === undefined ? undefined : { family: FAMILY, declaration };
    columns = unite(columns, [{ ...base, type, native }], name);
  }
  return columns[0]!;
}

/** Whether the column would stay as it is, had these sorts been seen too. */
export function holds(column: Column, sorts: number): boolean {
  const exact = column.observed?.exact ?? false;
  const [united] = unite([column], [columnOf(column.name, sorts, exact)], column.name);
  return isDeepStrictEqual(united!.type, column.type);
}
