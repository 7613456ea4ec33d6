// The pieces that a translation is put together from, and which of them fit each other.
import type { LogicalType } from "../../../contracts/schema.ts";

/** A `literal` is a string that may be text or a time. `exact` numbers have no rounding errors. */
export type Sort = "exact" | "float" | "text" | "time" | "condition" | "literal" | "other";

export interface Term {
  sql: string;
  sort: Sort;
}

export const SORTS: Partial<Record<LogicalType["kind"], Sort>> = {
  integer: "exact",
  year: "exact",
  decimal: "exact",
  float: "float",
  text: "text",
  uuid: "text",
  date: "time",
  timestamp: "time",
  instant: "time",
  boolean: "condition",
};
export const FUNCTIONS = new Map<string, [takes: Sort, gives: Sort]>([
  ["lower", ["text", "text"]],
  ["upper", ["text", "text"]],
  ["trim", ["text", "text"]],
  ["char_length", ["text", "exact"]],
  ["octet_length", ["text", "exact"]],
  ["abs", ["exact", "exact"]],
]);
export class Untranslatable extends Error {}

export function must(condition: unknown): asserts condition {
  if (!condition) throw new Untranslatable();
}

export const isNumber = ({ sort }: Term): boolean => sort === "exact" || sort === "float";

export function areAlike(a: Term, b: Term): boolean {
  const fits = (one: Term, other: Term): boolean => one.sort === "literal" && ["text", "time"].includes(other.sort);
  return (a.sort === b.sort && a.sort !== "other") || (isNumber(a) && isNumber(b)) || fits(a, b) || fits(b, a);
}

export function asCondition(term: Term): string {
  must(term.sort === "condition" || term.sort === "exact");
  return term.sort === "condition" ? term.sql : `(${term.sql} <> 0)`;
}

export const condition = (sql: string): Term => ({ sql: `(${sql})`, sort: "condition" });
