import type { Column } from "../../../contracts/schema.ts";
import type { Index } from "../../../contracts/structure.ts";
import type { Blueprint, TableDefinition } from "../../sql/builder.ts";
import { indexesOf } from "../../sql/structure/keys.ts";
import { Namer } from "../../sql/structure/namer.ts";
import { KEY_BYTES, NAME_RULES, widthOf } from "../new-table.ts";
import { syntax } from "../syntax.ts";
import { commentClause, sqlOf, type Context } from "./columns.ts";

const PREFIX_CHARACTERS = 255;
const HASH_BYTES = 32;
const CHARACTER_BYTES: Record<string, number> = { latin1: 1, ascii: 1, utf8: 3, utf8mb3: 3 };

export function addIndexes(
  context: Context,
  blueprint: Blueprint,
  columns: Column[],
  definition: TableDefinition,
): void {
  const names = new Namer(NAME_RULES, context.remarks, ["PRIMARY"]);
  for (const index of indexesOf(blueprint)) {
    // It is made with the table.
    if (index.primary && blueprint.source.key.length > 0) continue;
    const path = `${blueprint.table.name}.${index.name}`;
    const made = partsOf(context, columns, index, path);
    if (!made) {
      context.remarks.leftOut("indexes that have no translation", path);
      continue;
    }
    const name = names.take(blueprint, index.name);
    const kind = made.unique ? "UNIQUE" : index.method === "ordered" ? "" : index.method.toUpperCase();
    const hidden = index.hidden ? (context.server.isMariadb ? " IGNORED" : " INVISIBLE") : "";
    const rest = `${made.using}${commentClause(context, path, index.comment)}${hidden}`;
    definition.builds.push({
      phase: "own",
      sql: [`ADD ${kind && `${kind} `}INDEX ${syntax.name(name)} (${made.parts.join(", ")})${rest}`],
      optional: { what: made.unique ? "unique indexes" : "indexes", name: index.name },
      isUnique: made.unique,
      makes: name,
    });
    if (!made.unique) continue;
    const keyed = index.parts.flatMap(({ column }) => column ?? []);
    definition.uniqueKeys.push({ name, columns: keyed, expressions: made.values, where: made.where });
  }
}

interface Parts {
  parts: string[];
  unique: boolean;
  using: string;
  /** What must not repeat, and among which rows. */
  values: string[];
  where?: string;
}

function partsOf(context: Context, columns: Column[], index: Index, path: string): Parts | undefined {
  const { isMariadb } = context.server;
  const own = index.parts.map(({ column }) => columns.find(({ name }) => name === column));
  const values = index.parts.map(({ column, expression, prefix }) => {
    if (expression) return isMariadb ? undefined : sqlOf(context, columns, expression, "value");
    return prefix ? `LEFT(${syntax.name(column!)}, ${prefix})` : syntax.name(column!);
  });
  const isJson = own.some((column) => column?.native?.declaration === "json" && !context.isNative);
  if (index.method === "other" || isJson || !values.every((value) => value !== undefined)) return undefined;
  if (index.method !== "ordered")
    return { parts: own.map((column) => syntax.name(column!.name)), unique: false, using: "", values };

  // A part that is NULL outside the condition makes an index unique only within it.
  const where =
    index.where && index.unique && !isMariadb ? sqlOf(context, columns, index.where, "condition") : undefined;
  const unique = index.unique && (!index.where || where !== undefined);
  if (index.where && !where)
    context.remarks.leftOut(`the conditions of indexes, which cover all rows and are not unique`, path);
  if (unique && index.nullsAreEqual) context.remarks.leftOut("NULLS NOT DISTINCT", path);

  const cuts = prefixesFor(context, index, own);
  const isCut = cuts.some((cut) => cut !== undefined);
  // Uniqueness must still count the whole of a value that is indexed by its start. MariaDB sees to that itself.
  const usesHash = unique && isCut && isMariadb;
  const parts = index.parts.map(({ column, prefix, descending }, place) => {
    const length = (usesHash ? undefined : cuts[place]) ?? prefix;
    // An expression on long text is long itself.
    const computed = column === undefined && computedPart(context, values[place]!, columns, unique);
    return (
      (computed || `${syntax.name(column!)}${length ? `(${length})` : ""}`) + (descending && !usesHash ? " DESC" : "")
    );
  });
  if (unique && !isMariadb) parts.push(...values.flatMap((value, place) => (cuts[place] ? hashed(value) : [])));
  if (where) parts.push(`(CASE WHEN ${where} THEN 1 END)`);
  return { parts, unique, using: usesHash ? " USING HASH" : "", values, where };
}

function hashed(value: string): string {
  return `(CAST(UNHEX(SHA2(${value}, 256)) AS BINARY(${HASH_BYTES})))`;
}

function computedPart({ isKin }: Context, sql: string, columns: Column[], unique: boolean): string {
  const isLong = ({ name, native }: Column): boolean =>
    widthOf(native!.declaration) > KEY_BYTES / 2 && sql.includes(syntax.name(name));
  if (isKin || !columns.some(isLong)) return `(${sql})`;
  return unique ? hashed(sql) : `(LEFT(${sql}, ${PREFIX_CHARACTERS}))`;
}

/** For each part, the length to which it must be cut so that an entry fits. */
function prefixesFor(
  { isNative, widenText }: Context,
  index: Index,
  columns: (Column | undefined)[],
): (number | undefined)[] {
  const units = columns.map((column) =>
    column?.type.kind === "binary" ? 1 : (CHARACTER_BYTES[column?.native?.collation?.split("_")[0] ?? ""] ?? 4),
  );
  const widths = columns.map((column, place) => {
    const { prefix } = index.parts[place]!;
    if (prefix) return prefix * units[place]!;
    const declaration = column?.native?.declaration ?? "";
    if (!/^(var)?(char|binary)|text|blob/.test(declaration)) return isNative && widenText === 1 ? 0 : HASH_BYTES;
    return column!.type.kind === "binary" ? widthOf(declaration) : (widthOf(declaration) / 4) * units[place]!;
  });
  if (widths.reduce((sum, width) => sum + width) <= KEY_BYTES) return widths.map(() => undefined);
  const share = Math.floor(KEY_BYTES / widths.length) - HASH_BYTES - 8;
  return widths.map((width, place) =>
    width > share ? Math.min(Math.floor(share / units[place]!), PREFIX_CHARACTERS) : undefined,
  );
}
