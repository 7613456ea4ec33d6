// Conditions on sets of keys. They name a row's columns without qualifying them, as constraints and `clear.where` do.
import type { Syntax } from "./dialect.ts";
import { idiomsOf } from "./idioms.ts";

export const ALWAYS = "1 = 1";

function aliases(keys: string[]): string[] {
  return keys.map((_, place) => `fl__key${place}`);
}

/** A query for `among`. */
export function keysOf(keys: string[], from: string, where = ALWAYS, quantifier = ""): string {
  const list = aliases(keys).map((alias, place) => `${keys[place]} AS ${alias}`);
  return `SELECT ${quantifier} ${list.join(", ")} FROM ${from} WHERE ${where}`;
}

export function matching(keys: string[], table: string): string {
  return aliases(keys)
    .map((alias, place) => `${table}.${alias} = (${keys[place]})`)
    .join(" AND ");
}

/** Whether a row's keys are among a query's. The query shows only aliases, so `keys` can only mean the outer row. */
export function among(keys: string[], query: string): string {
  return `EXISTS (SELECT 1 FROM (${query}) fl__other WHERE ${matching(keys, "fl__other")})`;
}

/** Whether another row of the table has the same keys. */
export function isRepeated(keys: string[], from: string, where = ALWAYS): string {
  const list = aliases(keys).join(", ");
  const repeated = `SELECT ${list} FROM (${keysOf(keys, from, where)}) fl__all GROUP BY ${list} HAVING count(*) > 1`;
  return `${where} AND ${among(keys, repeated)}`;
}

/** Whether a row outlasts its table's clear. */
export function outlasts(syntax: Syntax, clear: string | undefined): string {
  return clear ? idiomsOf(syntax).isNotTrue(`(${clear})`) : ALWAYS;
}
