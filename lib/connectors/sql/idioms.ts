import type { Column } from "../../contracts/schema.ts";
import type { Session, Syntax } from "./dialect.ts";

/** The first `rows` rows of a query. With `skip`, those that follow so many in that order. */
export interface FewRows {
  list: string;
  from: string;
  where?: string;
  rows: number;
  skip?: { rows: number; order: string };
}

/** The SQL on which systems disagree. All other SQL in this folder must be such that every system takes it. */
export interface Idioms {
  few(query: FewRows): string;
  /** What to select for a column's value, so that `Session.query` gives all of it. */
  spelt(column: Column, expression: string): string;
  countAll: string;
  remainder(dividend: string, divisor: number): string;
  /** For a condition in brackets. */
  isNotTrue(condition: string): string;
  /** Whether a subquery may begin with `WITH RECURSIVE`. */
  nestsRecursion: boolean;
  /** Whether a session has a time zone that `Syntax.setTimeZone` can change. */
  hasTimeZone: boolean;
  begin: string;
  /** Like `rollback`, it does nothing outside a transaction. */
  commit: string;
  rollback: string;
  /** Without `release`, `set` replaces the savepoint. */
  savepoint: { set: string; undo: string; release?: string };
  /** For Ferryline's own columns. `text` can be compared, and holds a few thousand characters. */
  types: { name: string; bigint: string; text: string };
}

export function whereClause(condition: string | undefined): string {
  return condition === undefined ? "" : ` WHERE ${condition}`;
}

export const USUAL_IDIOMS: Idioms = {
  few: ({ list, from, where, rows, skip }) =>
    `SELECT ${list} FROM ${from}${whereClause(where)} ` +
    (skip ? `ORDER BY ${skip.order} LIMIT ${rows} OFFSET ${skip.rows}` : `LIMIT ${rows}`),
  spelt: (_, expression) => expression,
  countAll: "count(*)",
  remainder: (dividend, divisor) => `${dividend} % ${divisor}`,
  isNotTrue: (condition) => `${condition} IS NOT TRUE`,
  nestsRecursion: true,
  hasTimeZone: true,
  begin: "BEGIN",
  commit: "COMMIT",
  rollback: "ROLLBACK",
  savepoint: { set: "SAVEPOINT chunk", undo: "ROLLBACK TO SAVEPOINT chunk", release: "RELEASE SAVEPOINT chunk" },
  types: { name: "varchar(80)", bigint: "bigint", text: "text" },
};

export function idiomsOf({ idioms = USUAL_IDIOMS }: Pick<Syntax, "idioms">): Idioms {
  return idioms;
}

/** `isNotTrue`, for systems in which a condition is no value. */
export function isNotTrueByCase(condition: string): string {
  return `CASE WHEN ${condition} THEN 1 ELSE 0 END = 0`;
}

/** `Syntax.compare`, for systems that cannot compare rows, or use no index when they do. */
export const compareInTurn: Syntax["compare"] = (columns, operator, literals) =>
  columns.reduceRight((rest, column, index) => {
    const value = literals[index]!;
    return rest
      ? `(${column} ${operator[0]} ${value} OR (${column} = ${value} AND ${rest}))`
      : `${column} ${operator} ${value}`;
  }, "");

/** Runs queries that hold a job's `clear.where`, which is meant in the job's time zone. */
export async function withinZone<T>(
  session: Session,
  syntax: Syntax,
  zone: string,
  work: () => Promise<T>,
): Promise<T> {
  if (!idiomsOf(syntax).hasTimeZone) return work();
  await session.execute(syntax.setTimeZone(zone));
  const result = await work();
  await session.execute(syntax.setTimeZone("UTC"));
  return result;
}
