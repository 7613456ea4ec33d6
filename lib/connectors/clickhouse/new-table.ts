import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, LogicalType, Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import { clickhouseDestination } from "../../job/systems/clickhouse.ts";
import { valuesOf } from "../../job/systems/system.ts";
import { matchName } from "../../mapping/names.ts";
import { digitLimits } from "../../rows/types.ts";
import type { TableDetail } from "./describe.ts";
import { isWritable } from "./nested-encoder.ts";
import { name } from "./syntax.ts";
import { columnOf, FAMILY, typeOf } from "./types.ts";

const MODERN_TYPES = /DateTime64|Date32|Bool|Map\(|Int(128|256)|LowCardinality|IPv|SimpleAggregate/;

/** Undefined where only its text can be kept. */
function declarationFor(type: LogicalType, isModern: boolean): string | undefined {
  switch (type.kind) {
    case "boolean":
      return isModern ? "Bool" : "UInt8";
    case "integer":
      return `${type.unsigned ? "U" : ""}Int${type.bits === 24 ? 32 : type.bits}`;
    case "year":
      return "UInt16";
    case "decimal": {
      const { whole, fraction } = digitLimits(type);
      const precision = Math.max(whole, 0) + Math.max(fraction, 0);
      return precision <= (isModern ? 76 : 38) ? `Decimal(${precision}, ${Math.max(fraction, 0)})` : undefined;
    }
    case "float":
      return `Float${type.bits}`;
    case "date":
      return isModern ? "Date32" : "Date";
    case "timestamp":
    case "instant":
      return isModern ? `DateTime64(${type.precision}, 'UTC')` : "DateTime('UTC')";
    case "uuid":
      return "UUID";
    case "text":
    case "enum":
    case "binary":
      return "String";
    default:
      return undefined;
  }
}

function keptDeclaration(column: Column, isModern: boolean): string | undefined {
  const { family, declaration = "" } = column.native ?? {};
  return family === FAMILY && isWritable(typeOf(column)) && (isModern || !MODERN_TYPES.test(declaration))
    ? declaration
    : undefined;
}

/** `definition` is all that follows the table's name in `CREATE TABLE`. */
export function newTable(
  job: Job,
  source: Table,
  isModern: boolean,
): { columns: Column[]; definition: string; notes: string[] } {
  const key = keyOf(job, source);
  const asText: string[] = [];
  const columns = source.columns.map((column) => {
    const kept = keptDeclaration(column, isModern);
    if (kept) return columnOf(column.name, kept);
    const declaration = declarationFor(column.type, isModern);
    if (!declaration) asText.push(column.name);
    const isNullable = column.nullable && !key.includes(column.name);
    return columnOf(column.name, isNullable ? `Nullable(${declaration ?? "String"})` : (declaration ?? "String"));
  });

  const { orderBy, partitionBy } = valuesOf(clickhouseDestination, job.destination);
  const carried = carriedKeys(source, columns);
  const order = orderBy ?? (key.length > 0 ? key.map(name).join(", ") : carried?.sorting);
  const partition = partitionBy ?? carried?.partition;
  const definition = [
    `(${columns.map((column) => `${name(column.name)} ${column.native!.declaration}`).join(", ")}) ENGINE = MergeTree()`,
    partition && `PARTITION BY (${partition})`,
    order ? `ORDER BY (${order})` : "ORDER BY tuple()",
    isModern && "SETTINGS allow_nullable_key = 1",
  ];
  const notes = asText.length > 0 ? [`These columns of ${source.name} are kept as text: ${asText.join(", ")}.`] : [];
  return { columns, definition: definition.filter(Boolean).join(" "), notes };
}

function keyOf({ destination }: Job, source: Table): string[] {
  const names = source.columns.map((column) => column.name);
  return (destination.key ?? source.key).map((wanted) => {
    const found = names[matchName(wanted, names) ?? -1];
    if (found !== undefined) return found;
    throw new FerrylineError("invalid", `destination.key names ${wanted}, which is none of ${names.join(", ")}.`);
  });
}

/** Those of a ClickHouse source, where the columns that they name arrive as they were. */
function carriedKeys(source: Table, columns: Column[]): TableDetail["keys"] {
  const keys = source.family === FAMILY ? (source.detail as TableDetail).keys : undefined;
  const arrives = (old: Column): boolean =>
    columns.some((column) => column.name === old.name && column.native!.declaration === old.native!.declaration);
  return keys?.columns.every(arrives) ? keys : undefined;
}
