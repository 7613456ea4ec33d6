// The definitions of a new table's columns.
import type { Column } from "../../../contracts/schema.ts";
import type { ColumnStructure, Expression } from "../../../contracts/structure.ts";
import type { Blueprint, Brief } from "../../sql/builder.ts";
import { portableDefault } from "../../sql/structure/defaults.ts";
import { computedAlike } from "../../sql/structure/generated.ts";
import { columnsIn, is, nativeSql } from "../../sql/structure/tokens.ts";
import { translate } from "../../sql/structure/translate.ts";
import type { ServerTraits } from "../column-types.ts";
import { syntax } from "../syntax.ts";

/** What MySQL and MariaDB both have, with one meaning, and may print before a bracket. */
const SHARED_CALLS = new Set(
  `abs and between case char_length coalesce concat concat_ws date day else hex if in left length like lower lpad md5 month
   not nullif octet_length or replace right round rpad substr substring substring_index then trim unhex upper when year`.split(
    /\s+/,
  ),
);
const LONGEST_COMMENT = 1024;

export interface Context extends Brief {
  server: ServerTraits & { locksCounters: boolean };
  /** The source is the same kind of server, or else of the same family. */
  isNative: boolean;
  isKin: boolean;
}

export function declared({ name, native }: Column, generated = ""): string {
  const collation = native!.collation && native!.declaration !== "json" ? ` COLLATE ${native!.collation}` : "";
  return `${syntax.name(name)} ${native!.declaration}${collation}${generated}`;
}

/** The source's own SQL, where the destination understands it. A qualified name would lead back to the source. */
export function keptSql({ isNative, isKin }: Context, expression: Expression): string | undefined {
  const { tokens } = expression;
  const isShared = tokens.every(
    (token, at) =>
      !token.value.startsWith("->") &&
      (token.kind !== "word" || !is(tokens[at + 1], "(") || SHARED_CALLS.has(token.value)),
  );
  const isKept = (isNative || (isKin && isShared)) && !tokens.some((token) => is(token, "."));
  if (!isKept) return undefined;
  // MariaDB garbles the quotes of a string that names its character set.
  const plain = tokens.map((token) =>
    token.kind === "string" ? { ...token, text: ` ${syntax.text(token.value)}` } : token,
  );
  return nativeSql(syntax, isNative ? expression : { ...expression, tokens: plain });
}

export function sqlOf(
  context: Context,
  columns: Column[],
  expression: Expression,
  as: "condition" | "value",
): string | undefined {
  return keptSql(context, expression) ?? translate(expression, as, { syntax, columns });
}

export function commentClause(
  { remarks }: Context,
  path: string,
  comment: string | undefined,
  longest = LONGEST_COMMENT,
): string {
  if (!comment) return "";
  // The catalogue has no room for four-byte characters.
  if (comment.length <= longest && !/[\ud800-\udfff]/.test(comment)) return ` COMMENT ${syntax.text(comment)}`;
  remarks.leftOut("comments that MySQL cannot hold", path);
  return "";
}

export interface Defined {
  column: Column;
  isGenerated: boolean;
  /** Without AUTO_INCREMENT. */
  sql: string;
}

export function defineColumn(context: Context, blueprint: Blueprint, all: Column[], given: Column): Defined {
  const { remarks, server, isNative } = context;
  const own = blueprint.structure.columns.get(given.name) ?? {};
  const path = `${blueprint.table.name}.${given.name}`;
  const comment = commentClause(context, path, own.comment);
  const options = isNative && own.options ? ` ${own.options}` : "";
  if (own.options && !isNative) remarks.leftOut("SRID and INVISIBLE", path);
  if (own.collation) remarks.leftOut("collations", path);
  if (own.type && given.type.kind !== "enum")
    remarks.leftOut("users' types and their rules, whose values are copied", path);

  const computed = generatedSql(context, blueprint, all, given, own);
  if (computed) {
    const sql = declared(given, ` GENERATED ALWAYS AS (${computed}) ${own.generated!.stored ? "STORED" : "VIRTUAL"}`);
    const notNull = given.nullable || server.isMariadb ? "" : " NOT NULL";
    return { column: given, isGenerated: true, sql: sql + notNull + options + comment };
  }
  if (own.generated) remarks.leftOut("expressions of generated columns, whose values are copied", path);
  // The application does not fill a column that it takes for generated.
  const column = own.generated && !blueprint.source.key.includes(given.name) ? { ...given, nullable: true } : given;
  const value = own.default && !own.counter ? defaultSql(context, column, own.default) : undefined;
  if (own.default && !own.counter && value === undefined) remarks.leftOut("defaults that have no translation", path);
  const clauses = [
    column.nullable ? " NULL" : " NOT NULL",
    value === undefined ? "" : ` DEFAULT ${value}`,
    own.stampsUpdates ? ` ON UPDATE ${now(column)}` : "",
  ];
  return { column, isGenerated: false, sql: declared(column) + clauses.join("") + options + comment };
}

function generatedSql(
  context: Context,
  blueprint: Blueprint,
  all: Column[],
  column: Column,
  own: ColumnStructure,
): string | undefined {
  if (!own.generated) return undefined;
  const { expression, stored } = own.generated;
  const isIn = (names: string[]): boolean =>
    [column.name, ...columnsIn(expression)].some((name) => names.includes(name));
  // What it makes of a TIMESTAMP depends on the zone of the session that wrote the row.
  const isZoned = isIn(all.filter(({ type }) => type.kind === "instant").map(({ name }) => name));
  const isKey = blueprint.source.key.includes(column.name) && (context.server.isMariadb || !stored);
  const cascades = blueprint.links.some(
    (link) => /CASCADE|SET/.test(link.onDelete + link.onUpdate) && isIn(link.columns),
  );
  if (isZoned || isKey || (cascades && !context.isNative)) return undefined;
  return (
    keptSql(context, expression) ?? computedAlike(expression, column, blueprint.structure, { syntax, columns: all })
  );
}

function now({ type }: Column): string {
  return `CURRENT_TIMESTAMP(${"precision" in type ? (type.precision ?? 0) : 0})`;
}

function defaultSql(context: Context, column: Column, given: Expression): string | undefined {
  const isLong = /^(\w*text|\w*blob|json)/.test(column.native!.declaration);
  const isConstant =
    given.tokens.length === 1 && given.tokens[0]!.kind !== "word" && given.tokens[0]!.kind !== "column";
  const portable = portableDefault(given, column.type);
  const kept = context.isNative || !portable ? keptSql(context, given) : undefined;
  // Long types take a default only as an expression.
  if (kept !== undefined) return (isConstant ? isLong : !context.isNative) ? `(${kept})` : kept;
  const constant = (sql: string): string => (isLong ? `(${sql})` : sql);
  switch (portable?.kind) {
    case undefined:
      return undefined;
    case "now":
      return now(column);
    case "today":
      return "(CURRENT_DATE)";
    case "uuid":
      return "(uuid())";
    case "number":
      return portable.value;
    case "bits":
      return `b'${portable.value}'`;
    case "bytes":
      return constant(`X'${portable.value}'`);
    case "text":
      return constant(syntax.text(portable.value));
  }
}
