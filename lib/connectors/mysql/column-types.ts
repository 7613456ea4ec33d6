// The type and collation that a column gets in a new table.
import type { Column, LogicalType } from "../../contracts/schema.ts";
import { MICROSECONDS } from "../../rows/types.ts";
import { columnOf, FAMILY, LONGEST_VARCHAR } from "./types.ts";

const INTEGERS = { 8: "tinyint", 16: "smallint", 24: "mediumint", 32: "int", 64: "bigint" };
const MOST_DIGITS = 65;
/** MariaDB has 38. */
const MOST_DECIMAL_PLACES = 30;
const LONGEST_ADDRESS = "ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255/128".length;
/** Each compares bytes, and the first two do not pad, so that keys which differed in the source still differ. */
const EXACT_COLLATIONS = ["utf8mb4_0900_bin", "utf8mb4_nopad_bin", "utf8mb4_bin"];

export interface ServerTraits {
  isMariadb: boolean;
  collations: Set<string>;
}

/** Adds to `notes` what the user should know of the choice. */
export function declarationIn(server: ServerTraits, table: string, column: Column, notes: string[]): string {
  const { name, type, native } = column;
  // The catalogue gives a question mark for each four-byte character of a label.
  const garbled = type.kind === "enum" && type.labels.some((label) => label.includes("?"));
  if (native?.family === FAMILY && (server.isMariadb || !isMariadbOnly(column))) {
    if (!garbled) return native.declaration.replace(/^geomcollection/, "geometrycollection");
    notes.push(`${table}.${name} is text, because its labels could not be read exactly.`);
  }
  if (type.kind === "instant") notes.push(`${table}.${name} holds its times in UTC, without a zone.`);
  return declarationFor(type);
}

/** The new column of that declaration, with the source's collation or the nearest that the server has. */
export function columnIn(server: ServerTraits, source: Column, declaration: string, notes: string[]): Column {
  const { name, nullable, native } = source;
  // MariaDB's JSON is text with a check, and its collation tells it from MySQL's.
  if (declaration === "json") return columnOf(name, "json", nullable, server.isMariadb ? "utf8mb4_bin" : undefined);
  if (!/^(\w*char|\w*text|enum|set)\b/.test(declaration)) return columnOf(name, declaration, nullable);

  const own = native?.family === FAMILY ? native.collation : undefined;
  // MariaDB lists its newer collations once, without a character set.
  const has = (each: string): boolean =>
    server.collations.has(each) || server.collations.has(each.replace(/^[^_]+_(?=uca)/, ""));
  const collation = [...(own ? [own, ...kindredOf(own)] : []), ...EXACT_COLLATIONS].find(has) ?? "utf8mb4_bin";
  if (own && collation !== own) notes.push(`The destination lacks the collation ${own}, so ${collation} stands in.`);
  return columnOf(name, declaration, nullable, collation);
}

/** The other server's collations that treat case and accents alike. */
function kindredOf(collation: string): string[] {
  const strength = /_(a[is]_c[is])$/.exec(collation)?.[1] ?? (collation.endsWith("_ci") ? "ai_ci" : undefined);
  if (!strength) return [];
  const older = strength === "ai_ci" ? ["utf8mb4_unicode_520_nopad_ci", "utf8mb4_unicode_520_ci"] : [];
  return [`utf8mb4_0900_${strength}`, `utf8mb4_uca1400_nopad_${strength}`, ...older];
}

function isMariadbOnly({ type, native }: Column): boolean {
  if (type.kind === "decimal") return (type.scale ?? 0) > MOST_DECIMAL_PLACES;
  return /^(uuid|inet)/.test(native!.declaration);
}

function declarationFor(type: LogicalType): string {
  switch (type.kind) {
    case "boolean":
      return "tinyint(1)";
    case "integer":
      return INTEGERS[type.bits] + (type.unsigned ? " unsigned" : "");
    case "decimal": {
      const { precision = Infinity, scale = 0 } = type;
      const digits = scale < 0 ? precision - scale : Math.max(precision, scale);
      const fits = digits <= MOST_DIGITS && scale <= MOST_DECIMAL_PLACES;
      return fits ? `decimal(${digits},${Math.max(scale, 0)})` : "longtext";
    }
    case "float":
      return type.bits === 32 ? "float" : "double";
    case "text": {
      const size = type.maxChars ?? type.maxBytes ?? Infinity;
      return size > LONGEST_VARCHAR ? "longtext" : `${type.padded && size <= 255 ? "char" : "varchar"}(${size})`;
    }
    case "enum":
      return type.multiple ? "longtext" : "varchar(255)";
    case "binary":
      return "longblob";
    case "bits":
      return !type.varying && type.length !== undefined && type.length <= 64 ? `bit(${type.length})` : "longtext";
    case "year":
    case "date":
      return type.kind;
    case "time":
    case "duration":
      return `time(${Math.min(type.precision, MICROSECONDS)})`;
    // TIMESTAMP ends in 2038.
    case "timestamp":
    case "instant":
      return `datetime(${Math.min(type.precision, MICROSECONDS)})`;
    case "uuid":
      return "char(36)";
    case "json":
      return type.storage === "text" ? "longtext" : "json";
    case "native":
      if (type.dollars) return "decimal(19,2)";
      if (type.items) return "json";
      return /^(inet[46]?|cidr|macaddr8?)$/.test(type.name) ? `varchar(${LONGEST_ADDRESS})` : "longtext";
  }
}
