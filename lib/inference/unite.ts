import { FerrylineError } from "../contracts/errors.ts";
import type { Column, LogicalType } from "../contracts/schema.ts";
import type { Untyped } from "../contracts/untyped.ts";
import { mergeProfiles } from "./profile.ts";

const NUMBERS = ["integer", "float", "decimal"];
const LIKELIHOODS = ["unlikely", "possible", "likely"];

/** For each of `own`, its place among `columns`, or -1. People vary the letter case and the spaces of a header. */
export function placesAmong(columns: Column[], own: Column[]): number[] {
  const exact = new Map(columns.map(({ name }, index) => [name, index]));
  const places = own.map(({ name }) => exact.get(name) ?? -1);
  // In documents, names that differ at all are different fields.
  if (!places.includes(-1) || own[0]!.observed) return places;
  const loosely = (name: string): string => name.normalize().toLowerCase().replaceAll(" ", "_");
  const taken = new Set(places);
  const free = new Map(
    columns.flatMap(({ name }, index) => (taken.has(index) ? [] : [[loosely(name), index] as const])),
  );
  return places.map((place, index) => {
    if (place >= 0) return place;
    const name = loosely(own[index]!.name);
    const found = free.get(name) ?? -1;
    free.delete(name);
    return found;
  });
}

/** The columns that hold the rows of both. `place` names where the second come from. */
export function unite(columns: Column[], own: Column[], place: string): Column[] {
  const united = columns.map((column): Column => ({ ...column, nullable: true }));
  for (const [index, at] of placesAmong(columns, own).entries()) {
    const column = own[index]!;
    if (at < 0) united.push({ ...column, nullable: column.nullable || columns.length > 0 });
    else united[at] = uniteColumn(columns[at]!, column, place);
  }
  return united;
}

function uniteColumn(a: Column, b: Column, place: string): Column {
  if (a.onlyNulls || b.onlyNulls) return { ...(b.onlyNulls ? a : b), name: a.name, nullable: true };
  if (a.observed) return uniteObserved(a, b);
  const type = wider(a.type, b.type);
  if (!type) {
    throw new FerrylineError(
      "refused",
      `The column ${b.name} is ${b.type.kind} in ${place}, but ${a.type.kind === b.type.kind ? "of another size" : a.type.kind} in earlier files. ` +
        "Load them in separate jobs, choosing with source.files.",
    );
  }
  const untyped = a.untyped && b.untyped && uniteUntyped(a.untyped, b.untyped);
  return { ...(type === a.type ? a : { name: a.name }), type, nullable: a.nullable || b.nullable, untyped };
}

/** See `Column.observed`. */
function uniteObserved(a: Column, b: Column): Column {
  if (a.native?.declaration === b.native?.declaration && a.type.kind === b.type.kind) return a;
  const mixed = { ...a, native: undefined };
  const kinds = [a.type.kind, b.type.kind];
  if (a.observed!.exact || kinds.includes("json")) {
    return { ...mixed, type: { kind: "json", storage: "text" } };
  }
  if (!kinds.every((kind) => NUMBERS.includes(kind))) return { ...mixed, type: { kind: "text" } };
  return { ...mixed, type: wider(a.type, b.type) ?? { kind: "decimal" } };
}

function uniteUntyped(a: Untyped, b: Untyped): Untyped {
  const comma =
    LIKELIHOODS.indexOf(a.notation.comma) < LIKELIHOODS.indexOf(b.notation.comma) ? b.notation.comma : a.notation.comma;
  const differ = a.notation.comma !== b.notation.comma || !a.notation.json !== !b.notation.json;
  const notation = {
    ...a.notation,
    comma,
    emptyIsNull: a.notation.emptyIsNull || b.notation.emptyIsNull,
    json: a.notation.json || b.notation.json,
    mixed: a.notation.mixed || b.notation.mixed || differ,
  };
  return { profile: mergeProfiles(a.profile, b.profile), whole: a.whole && b.whole, notation };
}

/** A type that holds the values of both, and `a` itself where that does. */
export function wider(a: LogicalType, b: LogicalType): LogicalType | undefined {
  if (a === b || JSON.stringify(a) === JSON.stringify(b)) return a;
  if (a.kind === "text" && b.kind === "text") return a.maxChars || a.maxBytes ? { kind: "text" } : a;
  if (a.kind === "integer" && b.kind === "integer") {
    const holds = (x: typeof a, y: typeof a): boolean =>
      !x.unsigned === !y.unsigned ? x.bits >= y.bits : !x.unsigned && x.bits > y.bits;
    const widest = [a, b, { kind: "integer", bits: 64 } as const].find((each) => holds(each, a) && holds(each, b));
    return widest ?? { kind: "decimal", precision: 20, scale: 0 };
  }
  if (a.kind === "decimal" && b.kind === "decimal") {
    if (a.precision === undefined || b.precision === undefined) return a.precision === undefined ? a : b;
    const scale = Math.max(a.scale ?? 0, b.scale ?? 0);
    const precision = scale + Math.max(a.precision - (a.scale ?? 0), b.precision - (b.scale ?? 0));
    return precision === a.precision && scale === (a.scale ?? 0) ? a : { kind: "decimal", precision, scale };
  }
  if (a.kind !== b.kind) return undefined;
  if (a.kind === "float" && b.kind === "float") return a.bits >= b.bits ? a : b;
  if ("precision" in a && "precision" in b) return a.precision! >= b.precision! ? a : b;
  return undefined;
}

/** Marks columns whose profiles cover every row. */
export function asWhole(columns: Column[]): Column[] {
  return columns.map((column) => ({
    ...column,
    ...(column.untyped && { untyped: { ...column.untyped, whole: true } }),
    ...(column.observed && { observed: { ...column.observed, whole: true } }),
  }));
}
