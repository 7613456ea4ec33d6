import type { Expander } from "./expander.ts";
import type { Converter, Field, FieldInput, Link, Mapping } from "./job.ts";
import { isFileLink } from "./link.ts";
import type { ParsedField } from "./mapping-schema.ts";
import { invalid } from "./mistakes.ts";
import { resolveConverter } from "./resolve-converter.ts";
import type { ParsedJob } from "./schema.ts";
import { isTaken, systemOf } from "./systems/systems.ts";

const INPUTS = ["from", "value", "sql", "origin"] as const;

const DATE_MACRO = /(?<!\$)\$\{\s*(dateformat|timestamp)\(/;

/** Only at the very end, so that the `as` of `cast(x as text)` is not taken for it. */
const ALIAS = /\sas\s+(?:([\p{L}_][\p{L}\d_$]*)|"((?:[^"]|"")+)"|`((?:[^`]|``)+)`)\s*$/iu;

/** What messages call a field. */
export function fieldKey({ fields }: Mapping, index: number): string {
  return fields[index]!.key ?? `mapping.fields[${index}]`;
}

export async function resolveMapping(
  mapping: ParsedJob["mapping"],
  source: Link,
  expand: Expander,
  ownKey?: string,
): Promise<Mapping> {
  const written =
    typeof mapping.fields === "string" ? mapping.fields.split("\n").filter((line) => line.trim()) : mapping.fields;
  const fields: Field[] = [];
  for (const [index, field] of written.entries()) {
    const key = `${ownKey ?? "mapping"}.fields[${index}]`;
    const resolved = typeof field === "string" ? readPair(key, field) : await resolveField(key, field, source, expand);
    fields.push(ownKey ? { ...resolved, key } : resolved);
  }
  const exclude: string[] = [];
  for (const [index, entry] of mapping.exclude.entries()) {
    // Its converters do not run, but they are stored, and one may have a key written out.
    if (typeof entry !== "string")
      await resolveField(`${ownKey ?? "mapping"}.exclude[${index}]`, entry, source, expand);
    exclude.push(typeof entry === "string" ? entry : entry.from);
  }
  return { ...mapping, fields, exclude };
}

function readPair(key: string, text: string): Field {
  const [from = "", to, ...rest] = text.split("=").map((name) => name.trim());
  if (from === "" || to === "" || rest.length > 0) {
    throw invalid(key, "must be a column's name or one reader=writer. For a name that holds =, write { from, to }.");
  }
  return { from, to, convert: [] };
}

async function resolveField(key: string, field: ParsedField, source: Link, expand: Expander): Promise<Field> {
  const given = INPUTS.filter((name) => field[name] !== undefined);
  if (given.length === 0)
    throw invalid(key, "does not say where its value comes from. Add from, value, sql or origin.");
  if (given.length > 1) throw invalid(key, `has ${given.join(" and ")}. Keep one of them.`);

  const { sql, alias } = field.sql === undefined ? {} : splitAlias(field.sql);
  const to = field.to ?? alias;
  if (alias !== undefined && alias !== to) throw invalid(key, 'is named both by "as" and by to. Keep one of them.');
  if (to === undefined && field.from === undefined) throw invalid(key, "has no name. Add to.");

  const input = await resolveInput(key, { ...field, sql }, source, expand);
  const convert: Converter[] = [];
  for (const [index, converter] of field.convert.entries()) {
    convert.push(await resolveConverter(`${key}.convert[${index}]`, converter, expand));
  }
  return { ...input, to, convert, ...(DATE_MACRO.test(JSON.stringify(field)) && { timed: true }) };
}

function splitAlias(sql: string): { sql: string; alias?: string } {
  const match = ALIAS.exec(sql);
  if (!match) return { sql };
  const [, bare, quoted, backticked] = match;
  return {
    sql: sql.slice(0, match.index),
    alias: bare ?? quoted?.replaceAll('""', '"') ?? backticked!.replaceAll("``", "`"),
  };
}

async function resolveInput(
  key: string,
  { from, value, sql, origin }: ParsedField,
  source: Link,
  expand: Expander,
): Promise<FieldInput> {
  const readsFiles = isFileLink(source);
  if (from !== undefined) return { from };
  if (sql !== undefined) {
    if (readsFiles) throw invalid(`${key}.sql`, "needs a database as the source. Use value, or an expression.");
    const system = systemOf(source)!;
    if (!isTaken(system, "source", "where"))
      throw invalid(`${key}.sql`, `means nothing for ${system.title}. Use value, or an expression.`);
    return { sql: await expand.sql(`${key}.sql`, sql) };
  }
  if (origin !== undefined) {
    if (origin === (readsFiles ? "database" : "file")) {
      throw invalid(`${key}.origin`, `names the source's ${origin}, and this source has none. Use table or link.`);
    }
    return { origin };
  }
  return value === null ? { value } : expand.constant(`${key}.value`, String(value));
}
