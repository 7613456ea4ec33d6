import type { Field } from "hdb";
import type { Column, LogicalType } from "../../contracts/schema.ts";

export const FAMILY = "hana";
/** A result gives this as the scale of a decimal that has none. */
const FLOATING_SCALE = 32767;

const UNSIZED: Record<string, LogicalType> = {
  BOOLEAN: { kind: "boolean" },
  TINYINT: { kind: "integer", bits: 8, unsigned: true },
  SMALLINT: { kind: "integer", bits: 16 },
  INTEGER: { kind: "integer", bits: 32 },
  BIGINT: { kind: "integer", bits: 64 },
  SMALLDECIMAL: { kind: "decimal" },
  REAL: { kind: "float", bits: 32 },
  DOUBLE: { kind: "float", bits: 64 },
  DATE: { kind: "date" },
  TIME: { kind: "time", precision: 0 },
  SECONDDATE: { kind: "timestamp", precision: 0 },
  TIMESTAMP: { kind: "timestamp", precision: 7 },
  CLOB: { kind: "text" },
  NCLOB: { kind: "text" },
  TEXT: { kind: "text" },
  BLOB: { kind: "binary" },
};

/** The protocol's codes for each type. Its first code for a timestamp, which has only milliseconds, is left out. */
const CODES: Record<string, number[]> = {
  TINYINT: [1],
  SMALLINT: [2],
  INTEGER: [3],
  BIGINT: [4],
  DECIMAL: [5, 76, 81, 82],
  REAL: [6],
  DOUBLE: [7],
  NVARCHAR: [8, 9, 10, 11, 29, 30, 35, 52],
  VARBINARY: [12, 13, 33],
  DATE: [14, 63],
  TIME: [15, 64],
  CLOB: [25],
  NCLOB: [26, 32],
  BLOB: [27, 31],
  BOOLEAN: [28],
  TEXT: [51],
  BINTEXT: [53],
  ALPHANUM: [55],
  TIMESTAMP: [61],
  SECONDDATE: [62],
  ST_GEOMETRY: [74],
  ST_POINT: [75],
  REAL_VECTOR: [96],
};
const NAMES = new Map(Object.entries(CODES).flatMap(([name, codes]) => codes.map((code) => [code, name])));

export function typeNameOf({ dataType }: Pick<Field, "dataType">): string {
  return NAMES.get(dataType) ?? `with the code ${dataType}`;
}

export function columnOf(name: string, base: string, nullable: boolean, length: number, scale?: number): Column {
  const as = (type: LogicalType, sizes = ""): Column => ({
    name,
    type,
    nullable,
    native: { family: FAMILY, declaration: base + sizes },
  });
  if (Object.hasOwn(UNSIZED, base)) return as(UNSIZED[base]!);
  if (base === "DECIMAL")
    return scale === undefined
      ? as({ kind: "decimal" })
      : as({ kind: "decimal", precision: length, scale }, `(${length},${scale})`);
  if (/^(N?(VAR)?CHAR|ALPHANUM|SHORTTEXT)$/.test(base)) return as({ kind: "text", maxChars: length }, `(${length})`);
  if (/^(VAR)?BINARY$/.test(base)) return as({ kind: "binary", maxBytes: length }, `(${length})`);
  return as({ kind: "native", name: base });
}

export function columnOfField(field: Field): Column {
  const { columnDisplayName, length, fraction } = field;
  const scale = fraction === FLOATING_SCALE ? undefined : fraction;
  return columnOf(columnDisplayName, typeNameOf(field), !field.isMandatory(), length, scale);
}
