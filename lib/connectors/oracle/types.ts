import type { Column, LogicalType } from "../../contracts/schema.ts";
import type { TextRow } from "../sql/dialect.ts";
import { charactersOf, digitsFor, type Room } from "../sql/plain/new-table.ts";

export const FAMILY = "oracle";
/** A VARCHAR2 has 4,000 bytes, and a character may take four. */
const SURE_CHARACTERS = 1000;
const MOST_CHARACTERS = 4000;
const LONGEST_RAW = 2000;
/** An index's entry has some 6,400 bytes. */
const KEY_CHARACTERS = 1500;
const FINEST_FRACTION = 9;

/** These are read as text or bytes, and not written. */
const READ_ONLY: Record<string, LogicalType> = {
  LONG: { kind: "text" },
  "LONG RAW": { kind: "binary" },
  XMLTYPE: { kind: "text" },
  JSON: { kind: "json", storage: "tree" },
  ROWID: { kind: "text", maxChars: 18 },
  UROWID: { kind: "text", maxChars: MOST_CHARACTERS },
  "INTERVAL YEAR TO MONTH": { kind: "text", maxChars: 20 },
};
const UNSIZED: Record<string, LogicalType> = {
  ...READ_ONLY,
  BOOLEAN: { kind: "boolean" },
  FLOAT: { kind: "decimal" },
  BINARY_FLOAT: { kind: "float", bits: 32 },
  BINARY_DOUBLE: { kind: "float", bits: 64 },
  DATE: { kind: "timestamp", precision: 0 },
  CLOB: { kind: "text" },
  NCLOB: { kind: "text" },
  BLOB: { kind: "binary" },
};

/** A declaration without its sizes, and those. */
export function partsOf(declaration: string): { base: string; sizes: number[] } {
  const sizes = [...declaration.matchAll(/[(,](-?\d+)/g)].map(([, size]) => Number(size));
  return { base: declaration.replace(/\(.*?\)/g, ""), sizes };
}

export function baseOf({ native }: Column): string {
  return partsOf(native!.declaration).base;
}

export function isLob(column: Column): boolean {
  return baseOf(column).endsWith("LOB");
}

function typeOf(declaration: string): LogicalType {
  const { base, sizes } = partsOf(declaration);
  const [size, scale] = sizes;
  if (Object.hasOwn(UNSIZED, base)) return UNSIZED[base]!;
  if (base === "NUMBER") {
    if (size === undefined || scale !== 0 || size > 18) return { kind: "decimal", precision: size, scale };
    return { kind: "integer", bits: size <= 4 ? 16 : size <= 9 ? 32 : 64 };
  }
  if (/^N?(CHAR|VARCHAR2)$/.test(base))
    return { kind: "text", maxChars: size, padded: base.endsWith("CHAR") || undefined, neverEmpty: true };
  if (base === "RAW") return { kind: "binary", maxBytes: size, neverEmpty: true };
  if (base === "INTERVAL DAY TO SECOND") return { kind: "duration", precision: scale! };
  if (base.startsWith("TIMESTAMP")) return { kind: base === "TIMESTAMP" ? "timestamp" : "instant", precision: size! };
  return { kind: "native", name: base };
}

export function columnOf(name: string, declaration: string, nullable: boolean): Column {
  return { name, type: typeOf(declaration), nullable, native: { family: FAMILY, declaration } };
}

/** From `data_type`, `data_length`, `char_length`, `char_used`, `data_precision` and `data_scale`. */
export function declarationOf([type, bytes, characters, unit, precision, scale]: TextRow): string {
  if (type === "NUMBER") return scale === null ? type : `NUMBER(${precision ?? 38},${scale})`;
  if (type === "FLOAT") return `FLOAT(${precision})`;
  if (type === "CHAR" || type === "VARCHAR2") return `${type}(${characters} ${unit === "C" ? "CHAR" : "BYTE"})`;
  if (type === "NCHAR" || type === "NVARCHAR2") return `${type}(${characters})`;
  return type === "RAW" ? `RAW(${bytes})` : (type ?? "UNDEFINED");
}

export function isWritable(column: Column): boolean {
  return column.type.kind !== "native" && !Object.hasOwn(READ_ONLY, baseOf(column));
}

export function columnFor(source: Column, room: Room): Column {
  const { name, type, nullable, native } = source;
  const isKey = room.keyShares !== undefined;
  const isOwn =
    native?.family === FAMILY && isWritable(source) && !(isKey && (isLob(source) || type.kind === "instant"));
  const isResized = type.kind === "text" && (room.widenText > 1 || (type.maxChars ?? 0) > MOST_CHARACTERS);
  // The source's character set may need fewer bytes for the same text.
  const declaration = isOwn && !isResized ? native.declaration.replace("BYTE", "CHAR") : declarationFor(type, room);
  return columnOf(name, declaration, nullable);
}

function declarationFor(type: LogicalType, { widenText, keyShares }: Room): string {
  const share = keyShares && Math.min(Math.floor(KEY_CHARACTERS / keyShares), SURE_CHARACTERS);
  const characters = Math.min(charactersOf(type, widenText), share ?? Infinity);
  const text = characters > SURE_CHARACTERS ? "CLOB" : `VARCHAR2(${characters} CHAR)`;
  const fraction = "precision" in type ? Math.min(type.precision ?? 0, FINEST_FRACTION) : 0;
  switch (type.kind) {
    case "boolean":
      return "NUMBER(1,0)";
    case "year":
      return "NUMBER(4,0)";
    case "integer":
    case "decimal":
      if (type.kind === "decimal" && type.precision === undefined) return "NUMBER";
      return digitsFor(type) ? `NUMBER(${digitsFor(type)})` : text;
    case "float":
      return type.bits === 32 ? "BINARY_FLOAT" : "BINARY_DOUBLE";
    case "binary": {
      const bytes = Math.min(type.maxBytes ?? Infinity, share ?? Infinity);
      // Only a BLOB keeps an empty value.
      return (share ?? type.padded) && bytes <= LONGEST_RAW ? `RAW(${bytes})` : "BLOB";
    }
    case "date":
      return "DATE";
    case "time":
    case "duration":
      return `INTERVAL DAY(9) TO SECOND(${fraction})`;
    case "timestamp":
      return `TIMESTAMP(${fraction})`;
    // A column with zones of its own cannot be in a key.
    case "instant":
      return `TIMESTAMP(${fraction}) WITH ${share ? "LOCAL " : ""}TIME ZONE`;
    case "uuid":
      return "VARCHAR2(40 CHAR)";
    default:
      return type.kind === "native" && type.dollars ? "NUMBER(19,2)" : text;
  }
}
