import mysql, { type FieldPacket } from "mysql2";
import type { Column, LogicalType } from "../../contracts/schema.ts";

export const FAMILY = "mysql";

const INTEGER_BITS: Record<string, 8 | 16 | 24 | 32 | 64> = {
  tinyint: 8,
  smallint: 16,
  mediumint: 24,
  int: 32,
  bigint: 64,
};
const LOB_BYTES: Record<string, number> = { tiny: 255, "": 65_535, medium: 16_777_215 };
const GEOMETRY = /^(geometry|geomcollection|geometrycollection|(multi)?(point|linestring|polygon))$/;
const LABEL_ESCAPES: Record<string, string> = { "''": "'", "\\\\": "\\", "\\n": "\n", "\\r": "\r", "\\0": "\0" };

/** `declaration` is as `information_schema.columns.column_type` has it. */
export function logicalType(declaration: string, collation?: string): LogicalType {
  const [, base = "", first, second] = /^(\w+)(?:\((\d+)(?:,(\d+))?\))?/.exec(declaration) ?? [];
  const size = first === undefined ? undefined : Number(first);
  const scale = second === undefined ? undefined : Number(second);
  const bits = INTEGER_BITS[base];
  if (bits) return { kind: "integer", bits, unsigned: declaration.includes("unsigned") };
  // Its SRID in four bytes, then WKB.
  if (GEOMETRY.test(base) || base === "vector") return { kind: "binary" };
  if (base.endsWith("blob")) return { kind: "binary", maxBytes: LOB_BYTES[base.slice(0, -4)] };
  if (base.endsWith("text")) {
    return { kind: "text", maxBytes: collation?.startsWith("utf8") ? LOB_BYTES[base.slice(0, -4)] : undefined };
  }
  switch (base) {
    case "decimal":
      return { kind: "decimal", precision: size ?? 10, scale: scale ?? 0 };
    case "float":
    case "double":
      return { kind: "float", bits: base === "float" ? 32 : 64, scale };
    case "char":
    case "varchar":
      return { kind: "text", maxChars: size, padded: base === "char" };
    case "binary":
    case "varbinary":
      return { kind: "binary", maxBytes: size, padded: base === "binary" };
    case "enum":
    case "set":
      return { kind: "enum", labels: labelsOf(declaration), multiple: base === "set" };
    case "bit":
      return { kind: "bits", length: size };
    case "year":
    case "date":
    case "uuid":
      return { kind: base };
    case "time":
      return { kind: "duration", precision: size ?? 0 };
    case "datetime":
      return { kind: "timestamp", precision: size ?? 0 };
    case "timestamp":
      return { kind: "instant", precision: size ?? 0 };
    case "json":
      // MariaDB's is text, and so has a collation.
      return { kind: "json", storage: collation ? "text" : "doubles" };
    default:
      return { kind: "native", name: declaration };
  }
}

function labelsOf(declaration: string): string[] {
  return [...declaration.matchAll(/'((?:[^']|'')*)'/g)].map(([, label]) =>
    label!.replace(/''|\\[\\nr0]/g, (escape) => LABEL_ESCAPES[escape]!),
  );
}

export function columnOf(name: string, declaration: string, nullable: boolean, collation?: string): Column {
  return {
    name,
    type: logicalType(declaration, collation),
    nullable,
    native: { family: FAMILY, declaration, collation },
  };
}

const BINARY_CHARSET = 63;
const UNSIGNED_FLAG = 32;
const ZEROFILL_FLAG = 64;
const ENUM_FLAG = 256;
const SET_FLAG = 2048;
const { Types } = mysql;
const STRINGS = [Types.VARCHAR, Types.VAR_STRING, Types.STRING, Types.ENUM, Types.SET];
const BLOBS = [Types.TINY_BLOB, Types.MEDIUM_BLOB, Types.LONG_BLOB, Types.BLOB];
const PLAIN_TYPES: Record<number, string> = {
  [Types.TINY]: "tinyint",
  [Types.SHORT]: "smallint",
  [Types.INT24]: "mediumint",
  [Types.LONG]: "int",
  [Types.LONGLONG]: "bigint",
  [Types.FLOAT]: "float",
  [Types.DOUBLE]: "double",
  [Types.YEAR]: "year",
  [Types.DATE]: "date",
  [Types.JSON]: "json",
  [Types.GEOMETRY]: "geometry",
};
const TIMED_TYPES: Record<number, string> = {
  [Types.TIME]: "time",
  [Types.DATETIME]: "datetime",
  [Types.TIMESTAMP]: "timestamp",
};
export const LONGEST_VARCHAR = 16_383;

export function isBinaryField({ columnType, characterSet }: FieldPacket): boolean {
  return characterSet === BINARY_CHARSET && [...STRINGS, ...BLOBS, Types.VECTOR].includes(columnType!);
}

/** A column of a query's result. */
export function columnOfField(field: FieldPacket): Column {
  // MariaDB sends these types as text, and names them apart.
  if (field.extendedFormat === "json") return columnOf(field.name, "json", true, "utf8mb4_bin");
  const column = columnOf(field.name, field.extendedTypeName ?? declarationOfField(field), true);
  // A result does not give the labels. They are stored as text, but do not sort as text.
  const labelled = ((field.flags as number) & (ENUM_FLAG | SET_FLAG)) !== 0;
  return labelled ? { ...column, type: { kind: "native", name: "enum or set" } } : column;
}

function declarationOfField(field: FieldPacket): string {
  const { columnType: type = 0, columnLength: length = 0, decimals } = field;
  const flags = field.flags as number;
  const sign = (flags & UNSIGNED_FLAG ? " unsigned" : "") + (flags & ZEROFILL_FLAG ? " zerofill" : "");
  const plain = PLAIN_TYPES[type];
  if (plain) return plain.endsWith("int") ? plain + sign : plain;
  if (TIMED_TYPES[type]) return `${TIMED_TYPES[type]}(${Math.min(decimals, 6)})`;
  if (type === Types.BIT) return `bit(${length})`;
  if (type === Types.NEWDECIMAL) {
    const digits = length - (decimals > 0 ? 1 : 0) - (flags & UNSIGNED_FLAG ? 0 : 1);
    return `decimal(${Math.min(Math.max(digits, decimals, 1), 65)},${decimals})${sign}`;
  }
  const binary = isBinaryField(field);
  // Lengths are in bytes of utf8mb4.
  const size = binary ? length : Math.ceil(length / 4);
  if (STRINGS.includes(type) && size > 0 && size <= LONGEST_VARCHAR)
    return `${binary ? "varbinary" : "varchar"}(${size})`;
  return binary ? "longblob" : "longtext";
}
