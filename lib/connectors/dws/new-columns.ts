import type { Column, LogicalType } from "../../contracts/schema.ts";
import { digitLimits } from "../../rows/types.ts";
import { declarationFor } from "../postgres/types.ts";
import { columnOf, isWritable, type Typing } from "../postgres9/types.ts";
import type { Room } from "../sql/plain/new-table.ts";

/** A length counts bytes, and most characters take at most three. */
const BYTES_PER_CHARACTER = 3;
const MOST_DIGITS = 1000;
const IN_COLUMN_STORE =
  /^(smallint|integer|bigint|numeric|real|double|character|nvarchar2|text|clob|date|time|interval|json)/;

export function columnFor(typing: Typing, isColumnar: boolean, source: Column, room: Room): Column {
  const { name, type, nullable, native } = source;
  const isOwn = native?.family === typing.variant.family && isWritable(source);
  let declaration = isOwn && !(type.kind === "text" && room.widenText > 1) ? native.declaration : declared(type, room);
  if (declaration === "date") declaration = typing.dateType;
  if (isColumnar && (!IN_COLUMN_STORE.test(declaration) || declaration.endsWith("]")))
    declaration = type.kind === "boolean" || type.kind === "integer" ? "smallint" : "text";
  return columnOf(typing, name, declaration, nullable);
}

function declared(type: LogicalType, { widenText, keyShares }: Room): string {
  if (type.kind === "text")
    return declarationFor({
      kind: "text",
      maxChars: type.maxChars && Math.ceil(type.maxChars * widenText * BYTES_PER_CHARACTER),
    });
  // Rows cannot be distributed by a UUID.
  if (type.kind === "uuid" && keyShares) return "text";
  if (type.kind !== "decimal") return declarationFor(type);
  const { whole, fraction } = digitLimits(type);
  const scale = Math.max(fraction, 0);
  const precision = Math.max(whole, 0) + scale;
  return precision <= MOST_DIGITS ? `numeric(${precision},${scale})` : "numeric";
}
