import type { Column, LogicalType } from "../../contracts/schema.ts";
import { logicalType } from "../postgres/types.ts";
import type { Habits, Variant } from "./wire.ts";

export type Typing = Habits & { variant: Variant };

/** The descendants' own types, as PostgreSQL would have them. */
function usualType(declaration: string): LogicalType {
  if (declaration === "tinyint") return { kind: "integer", bits: 8, unsigned: true };
  return logicalType(declaration.replace(/^clob$/, "text").replace(/^nvarchar2?\b/, "character varying"));
}

export function columnOf(
  { variant, emptyIsNull, countsBytes }: Typing,
  name: string,
  declaration: string,
  nullable: boolean,
): Column {
  const type = usualType(declaration);
  if (type.kind === "text" && countsBytes && declaration.startsWith("character")) type.maxBytes = type.maxChars;
  if (type.kind === "text" && emptyIsNull) type.neverEmpty = true;
  return { name, type, nullable, native: { family: variant.family, declaration } };
}

/** A domain, or a type of the descendant's own, may round what it reads. */
export function isWritable({ type }: Column): boolean {
  if (type.kind !== "native") return true;
  return type.items
    ? type.items.kind !== "native"
    : /^(interval|time with time zone|inet|cidr|macaddr)$/.test(type.name);
}
