import type { Index, IndexPart } from "../../../contracts/structure.ts";
import type { Blueprint, Sql } from "../../sql/builder.ts";
import { nameList } from "../../sql/names.ts";
import { indexesOf } from "../../sql/structure/keys.ts";
import { syntax } from "../syntax.ts";
import { keptSql } from "./columns.ts";
import type { Draft } from "./draft.ts";

/** Even at four bytes each, these fit an entry of a B-tree. */
const WHOLE_CHARACTERS = 512;

/** MySQL calls every primary key PRIMARY. */
export function indexWish({ source }: Blueprint, { name, primary }: Index): string {
  return name === "" || (name === "PRIMARY" && primary) ? `${source.name}_pkey` : name;
}

export function addIndexes(draft: Draft): void {
  const { blueprint, definition } = draft;
  for (const index of indexesOf(blueprint)) {
    const isKey = index.primary && blueprint.source.key.length > 0;
    const expressions = index.parts.map((part) => partSql(draft, part));
    const where = index.where && draft.sqlOf(index.where, "condition");
    const isWhole = expressions.every((each) => each !== undefined) && (!index.where || where !== undefined);
    const native = keptSql(draft.context, index.native);
    if (native === undefined && (index.method !== "ordered" || !isWhole)) {
      draft.leaveOut("indexes", index.name, index.native);
      continue;
    }

    const wish = indexWish(blueprint, index);
    const { now, final } = draft.relationName("INDEX", wish, wish !== index.name);
    const name = syntax.name(now);
    const isConstraint = native === undefined ? isKey : index.native!.constraint;
    let sql: Sql;
    if (isConstraint) {
      // Where the job has made another key the primary one, the source's stays unique.
      const own = index.primary ? native : native?.replace(/^PRIMARY KEY/, "UNIQUE");
      const clause = own ?? `PRIMARY KEY (${nameList(syntax, blueprint.source.key)})`;
      sql = [...draft.alter(`ADD CONSTRAINT ${name} ${clause}`), ...draft.constraintComment(now, index.comment)];
    } else {
      const parts = index.parts.map(({ descending }, place) => `${expressions[place]}${descending ? " DESC" : ""}`);
      const nulls = index.nullsAreEqual ? " NULLS NOT DISTINCT" : "";
      const rest = native ?? `(${parts.join(", ")})${nulls}${where ? ` WHERE ${where}` : ""}`;
      const comment = draft.comment([`INDEX ${draft.path(now)}`], index.comment);
      sql = [`CREATE ${index.unique ? "UNIQUE " : ""}INDEX ${name} ON `, blueprint.table, ` ${rest}`, ...comment];
    }
    if (isKey) draft.require(sql);
    else draft.attempt(index.unique ? "unique indexes" : "indexes", index.name, sql, { isUnique: index.unique });
    if (index.unique && !isKey && isWhole) {
      const columns = index.parts.flatMap(({ column }) => column ?? []);
      const keys = index.nullsAreEqual ? [`CAST(ROW(${expressions.join(", ")}) AS text)`] : expressions;
      definition.uniqueKeys.push({ name: final, columns, expressions: keys, where });
    }
  }
}

/** An index on the start of a long column keeps that length, which also keeps it within what an entry may hold. */
function partSql(draft: Draft, { column, expression, prefix }: IndexPart): string | undefined {
  if (column === undefined) {
    const sql = draft.sqlOf(expression!, "value");
    return sql && `(${sql})`;
  }
  const { type } = draft.columns.find(({ name }) => name === column)!;
  const limit = type.kind === "text" ? type.maxChars : undefined;
  const isUnique = draft.blueprint.structure.indexes.some(
    ({ unique, parts }) => unique && parts.some((part) => part.column === column && part.prefix === prefix),
  );
  // A short column is indexed whole, so that plain comparisons can use the index.
  const isShort = !isUnique && limit !== undefined && limit <= WHOLE_CHARACTERS;
  return !prefix || isShort ? syntax.name(column) : `(substr(${syntax.name(column)}, 1, ${prefix}))`;
}
