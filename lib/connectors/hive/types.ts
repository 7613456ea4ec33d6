import type { Column, LogicalType } from "../../contracts/schema.ts";
import { MICROSECONDS } from "../../rows/types.ts";
import type { Engine } from "./channel.ts";

export const FAMILY = "hive";
export const NESTED = /^(array|map|struct|uniontype)\b/i;

const INTEGERS = { tinyint: 8, smallint: 16, int: 32, bigint: 64 } as const;
const NANOSECONDS = 9;

/** A `timestamp` is a wall clock. Spark's is an instant, which the session shows in UTC. */
export function logicalTypeOf(declaration: string, engine: Engine): LogicalType {
  if (NESTED.test(declaration)) return { kind: "json", storage: "text" };
  const [, name = "", size, scale] =
    /^([a-z_ ]+?)(?:\((\d+)(?:, ?(\d+))?\))?(?: collate \w+)?$/.exec(declaration.toLowerCase()) ?? [];
  const precision = engine === "spark" ? MICROSECONDS : NANOSECONDS;
  switch (name) {
    case "tinyint":
    case "smallint":
    case "int":
    case "bigint":
      return { kind: "integer", bits: INTEGERS[name] };
    case "boolean":
    case "date":
    case "binary":
      return { kind: name };
    case "float":
    case "double":
      return { kind: "float", bits: name === "float" ? 32 : 64 };
    case "decimal":
      return { kind: "decimal", precision: Number(size ?? 10), scale: Number(scale ?? 0) };
    case "string":
      return { kind: "text" };
    case "varchar":
    case "char":
      return { kind: "text", maxChars: Number(size), ...(name === "char" && { padded: true }) };
    case "timestamp":
    case "timestamp_ntz":
      return { kind: "timestamp", precision };
    case "timestamp with local time zone":
      return { kind: "instant", precision };
    default:
      return { kind: "native", name: declaration, rounds: true };
  }
}

export function columnOf(name: string, declaration: string, engine: Engine): Column {
  return { name, type: logicalTypeOf(declaration, engine), nullable: true, native: { family: FAMILY, declaration } };
}
