import type { Column, LogicalType } from "../../contracts/schema.ts";
import { splitOutside, syntax, unescaped } from "./syntax.ts";

export const FAMILY = "clickhouse";

/** A declared type, without the wrappers that change only how it is stored. */
export interface DataType {
  name: string;
  parameters: string[];
  nullable: boolean;
}

const NESTED = ["Array", "Map", "Tuple"];
const DOCUMENT: LogicalType = { kind: "json", storage: "text" };
const DIGITS = { 128: 39, 256: 78 };

export function parseType(declaration: string): DataType {
  const [, name = declaration, inside = ""] = /^(\w+)\((.*)\)$/s.exec(declaration) ?? [];
  const parameters = splitOutside(inside, ",");
  if (name === "Nullable") return { ...parseType(inside), nullable: true };
  if (name === "LowCardinality" || name === "SimpleAggregateFunction") return parseType(parameters.at(-1)!);
  return { name, parameters, nullable: false };
}

export function isNested({ name }: DataType): boolean {
  return NESTED.includes(name);
}

/** An array's item, a map's key and value, or a tuple's elements, which may have names. */
export function membersOf({ parameters }: DataType): { name?: string; type: DataType }[] {
  return parameters.map((parameter) => {
    const quoted = syntax.quotedAt(parameter, 0);
    const label = quoted ?? /^\w+(?= )/.exec(parameter)?.[0];
    const type = parseType(parameter.slice(label?.length).trim());
    return { name: quoted ? unescaped(quoted.slice(1, -1)) : label, type };
  });
}

export function labelsOf({ parameters }: DataType): [label: string, value: number][] {
  return parameters.map((parameter) => {
    const quoted = syntax.quotedAt(parameter, 0)!;
    return [unescaped(quoted.slice(1, -1)), Number(parameter.slice(quoted.length).replace("=", ""))];
  });
}

export function integerOf({ name }: DataType): { bits: number; unsigned: boolean } | undefined {
  const [, unsigned, bits] = /^(U?)Int(\d+)$/.exec(name) ?? [];
  return bits ? { bits: Number(bits), unsigned: unsigned === "U" } : undefined;
}

export function logicalType(type: DataType): LogicalType {
  const [first, second] = type.parameters.map(Number);
  const integer = integerOf(type);
  if (integer && integer.bits > 64) return { kind: "decimal", precision: DIGITS[integer.bits as 128 | 256], scale: 0 };
  if (integer) return { kind: "integer", bits: integer.bits as 8 | 16 | 32 | 64, unsigned: integer.unsigned };
  if (isNested(type)) return DOCUMENT;
  switch (type.name) {
    case "Bool":
      return { kind: "boolean" };
    case "Float32":
    case "Float64":
      return { kind: "float", bits: type.name === "Float32" ? 32 : 64 };
    case "Decimal":
      return { kind: "decimal", precision: first, scale: second };
    case "FixedString":
      return { kind: "text", maxBytes: first };
    case "Enum8":
    case "Enum16":
      return { kind: "enum", labels: labelsOf(type).map(([label]) => label) };
    case "Date":
    case "Date32":
      return { kind: "date" };
    case "DateTime":
    case "DateTime64":
      return { kind: "instant", precision: first || 0 };
    case "UUID":
      return { kind: "uuid" };
    case "JSON":
      return DOCUMENT;
    case "AggregateFunction":
      return { kind: "binary" };
    default:
      return { kind: "text" };
  }
}

export function columnOf(name: string, declaration: string): Column {
  const type = parseType(declaration);
  // These hold NULL without saying so.
  const nullable = type.nullable || type.name === "Variant" || type.name === "Dynamic";
  return { name, type: logicalType(type), nullable, native: { family: FAMILY, declaration } };
}

export function typeOf(column: Column): DataType {
  return parseType(column.native!.declaration);
}

/** A string column, taken as bytes. Any other stays as it is. */
export function asBinary(column: Column): Column {
  const { name, parameters } = typeOf(column);
  if (name === "String") return { ...column, type: { kind: "binary" } };
  if (name !== "FixedString") return column;
  return { ...column, type: { kind: "binary", maxBytes: Number(parameters[0]), padded: true } };
}
