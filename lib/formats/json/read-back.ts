// How an export is read again, to compare it with its source.
import type { Column } from "../../contracts/schema.ts";
import type { JsonReading } from "../../job/formats/json.ts";

/** Nothing is left to be told from the file, and no limit is met that the export did not have. */
export const EXPORT_READING: JsonReading = {
  layout: "lines",
  maxRecordSize: "512MB",
  maxDepth: 10_000,
  maxKeys: 20_000,
};

/** Arrays are written as JSON, and JSON loses its line breaks. */
export function comparedAs(column: Column): Column {
  const { name, type, nullable } = column;
  const isJson = type.kind === "json" || (type.kind === "native" && type.items !== undefined);
  return isJson ? { name, nullable, type: { kind: "json", storage: "text", oneLine: true } } : column;
}

/** The first records need not show every key. */
export function readBackAs({ name, type }: Column): Column {
  return { name, type: type.kind === "json" ? type : { kind: "text" }, nullable: true };
}
