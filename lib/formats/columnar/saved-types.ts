// A file keeps its columns' first types beside its own, so that loading it into a new table brings them back.
import type { Column, LogicalType } from "../../contracts/schema.ts";

/** The name of the entry in a file's metadata. */
export const SAVED_TYPES = "ferryline.columns";

const KINDS =
  /^(boolean|integer|decimal|float|text|enum|binary|bits|year|date|time|duration|timestamp|instant|uuid|json|native)$/;
/** A declaration ends up in `CREATE TABLE`, and anyone can make a file, so nothing but a type gets through. */
const DECLARATIONS = new Map([
  ["postgres", /^[a-z][a-z\d]*( varying| precision)?(\(\d+(,-?\d+)?\))?( with(out)? time zone)?(\[\])?$/],
  ["mysql", /^[a-z]+(\(\d+(,\d+)?\))?( unsigned)?$|^(enum|set)\('([^'\\]|''|',')*'\)$/],
]);

export function saveTypes(columns: Column[]): string {
  return JSON.stringify(columns.map(({ name, type, nullable, native }) => ({ name, type, nullable, native })));
}

/** By name. Whatever is not well formed is left out, and that column keeps the file's own type. */
export function savedTypes(saved: string | undefined): Map<string, Column> {
  try {
    const columns = (JSON.parse(saved ?? "[]") as Column[]).filter(({ type }) => isType(type));
    return new Map(
      columns.map(({ name, type, nullable, native }) => [
        name,
        { name, type, nullable: nullable !== false, native: native && plain(native) },
      ]),
    );
  } catch {
    return new Map();
  }
}

function plain({ family, declaration, collation, builtIn }: NonNullable<Column["native"]>): Column["native"] {
  if (builtIn === false || typeof declaration !== "string" || !DECLARATIONS.get(family)?.test(declaration))
    return undefined;
  const isWord = typeof collation === "string" && /^\w+$/.test(collation);
  return { family, declaration, builtIn: builtIn === true || undefined, collation: isWord ? collation : undefined };
}

function isType(type: LogicalType): boolean {
  const isText = (value: unknown): boolean => typeof value === "string";
  const isField = ([key, value]: [string, unknown]): boolean => {
    if (["kind", "storage", "name", "delimiter"].includes(key)) return isText(value);
    if (key === "labels") return Array.isArray(value) && value.every(isText);
    if (key === "element" || key === "items") return isType(value as LogicalType);
    return typeof value === "boolean" || Number.isInteger(value);
  };
  return KINDS.test(type.kind) && Object.entries(type).every(isField);
}
