import type { Column, LogicalType } from "../contracts/schema.ts";
import { isOneBit, type Kind, type TypeOf } from "./types.ts";

const NUMBERS: Kind[] = ["boolean", "integer", "decimal", "float", "year", "json"];
const MOMENTS: Kind[] = ["date", "timestamp", "instant"];
const TIMES: Kind[] = ["time", "duration"];

/** Kinds whose values can mean the same thing. */
const RELATED = [NUMBERS, MOMENTS, TIMES];

export function isSameType({ native }: Column, other: Column): boolean {
  return (
    native !== undefined && native.family === other.native?.family && native.declaration === other.native.declaration
  );
}

/** Why no column of the one type can be loaded into the other, or undefined when each value may be tried. */
export function refusal(from: LogicalType, to: LogicalType): string | undefined {
  if (to.kind === "native") {
    if (!to.rounds || arrivesExact(from, to)) return undefined;
    return `the server may round what it reads into ${to.name}; use the source's type or text for the column`;
  }
  if (from.kind === to.kind || isSpeltOut(from) || isSpeltOut(to)) return undefined;
  // A longer string of bits would be misread as a decimal number, and the other way round.
  const kinds = [from, to].map((type) => (isOneBit(type) ? "boolean" : type.kind));
  if (RELATED.some((related) => kinds.every((kind) => related.includes(kind)))) return undefined;
  return `${from.kind} values have no exact form as ${to.kind}; change the column's type, or cast in a query`;
}

function isSpeltOut({ kind }: LogicalType): boolean {
  return kind === "text" || kind === "enum" || kind === "native";
}

function arrivesExact(from: LogicalType, to: TypeOf<"native">): boolean {
  // Such items are checked one by one.
  if (to.items && to.items.kind !== "native") return isSpeltOut(from) || from.kind === "json";
  return from.kind === "native" ? from.name === to.name : to.name === "interval" && TIMES.includes(from.kind);
}
