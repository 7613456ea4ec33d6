import { FerrylineError } from "../../../contracts/errors.ts";
import type { Column, Table } from "../../../contracts/schema.ts";
import type { ColumnStructure, Expression } from "../../../contracts/structure.ts";
import type { Blueprint, Brief } from "../../sql/builder.ts";
import type { Session } from "../../sql/dialect.ts";
import { computedAlike } from "../../sql/structure/generated.ts";
import { nativeSql } from "../../sql/structure/tokens.ts";
import type { Vocabulary } from "../../sql/structure/translate.ts";
import { columnOfType } from "../catalogue.ts";
import { syntax } from "../syntax.ts";
import { columnOf, declarationFor, FAMILY } from "../types.ts";
import type { Prerequisites } from "./prerequisites.ts";
import { NAME_BYTES, NAME_RULES } from "./survey.ts";

const SYSTEM_COLUMNS = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];
const FIRST_VERSION_WITH_VIRTUAL_COLUMNS = 180000;
const LONGEST_VARCHAR = 10_485_760;

export interface Context extends Brief {
  session: Session;
  version: number;
  isNative: boolean;
  prerequisites: Prerequisites;
}

export function refuseNames(table: string, source: Table): void {
  const long = [table, ...source.columns.map(({ name }) => name)].find((name) => !NAME_RULES.fits(name));
  if (long !== undefined) {
    throw new FerrylineError("refused", `The name ${long} is longer than PostgreSQL's ${NAME_BYTES} bytes. Rename it.`);
  }
  const reserved = source.columns.find(({ name }) => SYSTEM_COLUMNS.includes(name));
  if (reserved) {
    const problem = `PostgreSQL keeps the name of the column ${reserved.name} of ${source.name} for itself.`;
    throw new FerrylineError("refused", `${problem} Rename it in mapping.fields.`);
  }
}

/** A column of a type that the destination already has. */
export async function plainColumn(
  session: Session,
  table: string,
  column: Column,
  note: (text: string) => void,
): Promise<Column> {
  const { name, type, nullable, native } = column;
  const own = native?.family === FAMILY;
  const kept = own && (native.builtIn ? column : await columnOfType(session, column));
  if (own && !kept) note(`${table}.${name} is text, because the destination has no type ${native.declaration}.`);
  return kept || columnOf(name, declarationFor(type), nullable);
}

export function vocabularyOf(columns: Column[]): Vocabulary {
  return { syntax, columns, widen: (sql) => `CAST(${sql} AS numeric)` };
}

/** The source's own SQL, where the destination understands it and has all that it calls. */
export function keptSql({ isNative, prerequisites }: Context, expression: Expression | undefined): string | undefined {
  return isNative && expression && prerequisites.require(expression.needs) ? nativeSql(syntax, expression) : undefined;
}

export interface Columns {
  all: Column[];
  generated: Set<string>;
  /** As `CREATE TABLE` has them. */
  definitions: string[];
}

export async function columnsOf(context: Context, { table, source, structure }: Blueprint): Promise<Columns> {
  const { remarks, prerequisites, session, widenText } = context;
  refuseNames(table.name, source);
  const all: Column[] = [];
  const types: string[] = [];
  for (const column of source.columns) {
    const path = `${table.name}.${column.name}`;
    const { type, collation } = structure.columns.get(column.name) ?? {};
    const isKept = type !== undefined && requireType(prerequisites, path, type);
    const made = isKept
      ? column
      : widened(await plainColumn(session, table.name, column, (text) => remarks.say(path, text)), column, widenText);
    const collates = collation !== undefined && prerequisites.require([collation]);
    if (collation && !collates) remarks.leftOut("collations that the destination lacks", path);
    if (/_ci$/.test(column.native?.collation ?? "")) remarks.leftOut("collations that ignore case", path);
    all.push(made);
    types.push(
      (isKept ? type.declaration : made.native!.declaration) +
        (collates ? ` COLLATE ${prerequisites.nameOf(collation)}` : ""),
    );
  }

  const generated = new Set<string>();
  const definitions = all.map((column, place) => {
    const own = structure.columns.get(column.name)?.generated;
    const sql =
      own && (keptSql(context, own.expression) ?? computedAlike(own.expression, column, structure, vocabularyOf(all)));
    const isVirtual = context.isNative && !own?.stored && context.version >= FIRST_VERSION_WITH_VIRTUAL_COLUMNS;
    if (sql) generated.add(column.name);
    else if (own)
      remarks.leftOut("expressions of generated columns, whose values are copied", `${table.name}.${column.name}`);
    // The application does not fill a column that it takes for generated.
    if (own && !sql && !source.key.includes(column.name)) all[place] = column = { ...column, nullable: true };
    // The constraint would otherwise be named after the work table.
    const constraint = `${table.name}_${column.name}_not_null`;
    const notNull = `${NAME_RULES.fits(constraint) ? ` CONSTRAINT ${syntax.name(constraint)}` : ""} NOT NULL`;
    const computed = sql ? ` GENERATED ALWAYS AS (${sql}) ${isVirtual ? "VIRTUAL" : "STORED"}` : "";
    return `${syntax.name(column.name)} ${types[place]}${computed}${column.nullable ? "" : notNull}`;
  });
  return { all, generated, definitions };
}

/** False for a type that cannot be made, such as a table's row type. */
function requireType(prerequisites: Prerequisites, path: string, type: NonNullable<ColumnStructure["type"]>): boolean {
  const lacking = prerequisites.lacking([type.need]);
  if (lacking?.kind !== "extension") return prerequisites.require([type.need]);
  const problem = `The type ${type.declaration} of ${path} needs the extension ${lacking.name}`;
  throw new FerrylineError("refused", `${problem}, and ${prerequisites.advice(lacking)}`);
}

function widened(column: Column, source: Column, factor: number): Column {
  const { name, type, nullable, native } = column;
  if (factor === 1 || source.type.kind !== "text" || type.kind !== "text" || !type.maxChars) return column;
  const size = Math.ceil(type.maxChars * factor);
  return columnOf(name, size > LONGEST_VARCHAR ? "text" : native!.declaration.replace(/\d+/, String(size)), nullable);
}
