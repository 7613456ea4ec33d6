// What a new table's columns hold when an insert leaves them out.
import type { Column } from "../../../contracts/schema.ts";
import type { ColumnStructure, Counter, Expression } from "../../../contracts/structure.ts";
import type { Blueprint } from "../../sql/builder.ts";
import { portableDefault } from "../../sql/structure/defaults.ts";
import { syntax } from "../syntax.ts";
import { keptSql } from "./columns.ts";
import type { Draft } from "./draft.ts";
import { advance } from "./sequences.ts";
import { addStamp } from "./stamps.ts";

export function sequenceWish({ source }: Blueprint, column: string, { sequence }: Counter): string {
  return sequence?.name ?? `${source.name}_${column}_seq`;
}

export function addValues(draft: Draft): void {
  for (const column of draft.columns) {
    const own = draft.blueprint.structure.columns.get(column.name) ?? {};
    if (own.stampsUpdates) addStamp(draft, column);
    if (own.default) addDefault(draft, column, own.default);
    if (own.counter) addCounter(draft, column, own, own.counter);
  }
}

function addDefault(draft: Draft, column: Column, given: Expression): void {
  const sql = keptSql(draft.context, given) ?? translatedDefault(given, column);
  if (sql === undefined) draft.leaveOut("defaults", column.name, given);
  else draft.attempt("defaults", column.name, draft.alter(`ALTER ${syntax.name(column.name)} SET DEFAULT ${sql}`));
}

function translatedDefault(given: Expression, { type }: Column): string | undefined {
  const portable = portableDefault(given, type);
  if (!portable) return undefined;
  switch (portable.kind) {
    case "now":
      return "CURRENT_TIMESTAMP";
    case "today":
      return "CURRENT_DATE";
    case "uuid":
      return "gen_random_uuid()";
    case "number":
      return portable.value;
    default:
      return syntax.text(portable.kind === "bytes" ? `\\x${portable.value}` : portable.value);
  }
}

function addCounter(draft: Draft, column: Column, own: ColumnStructure, counter: Counter): void {
  const { blueprint, context } = draft;
  const isNumber = column.type.kind === "integer" || column.type.kind === "decimal";
  const values = isNumber ? { column: column.name, table: blueprint.table } : undefined;
  if (counter.shared) {
    const path = context.prerequisites.nameOf(counter.shared);
    if (own.default)
      draft.attempt("positions of sequences", column.name, advance({ path, step: counter.step }, counter, values));
    return;
  }
  const { now } = draft.relationName("SEQUENCE", sequenceWish(blueprint, column.name, counter), !counter.sequence);
  const [path, name] = [draft.path(now), syntax.name(column.name)];
  const { type = "bigint", options = "" } = counter.sequence ?? {};
  // Only integers can be identity columns, and an unsigned bigint is none here.
  const identity = counter.sequence ? counter.identity : column.type.kind === "integer" ? "by default" : undefined;
  const make = identity
    ? draft.alter(
        `ALTER ${name} ADD GENERATED ${identity.toUpperCase()} AS IDENTITY (SEQUENCE NAME ${path} ${options})`,
      )
    : [
        `CREATE SEQUENCE ${path} AS ${type} ${options} OWNED BY `,
        blueprint.table,
        `.${name}; `,
        ...draft.alter(`ALTER ${name} SET DEFAULT nextval(${syntax.text(path)})`),
      ];
  draft.attempt("sequences", column.name, [...make, "; ", ...advance({ path, step: counter.step }, counter, values)]);
}
