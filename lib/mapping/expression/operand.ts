import type { LogicalType } from "../../contracts/schema.ts";
import type { Moment } from "../../rows/calendar.ts";
import { ValueError, type ExpressionScope, type LookupTable } from "../scope.ts";
import type { Decimal } from "./decimal.ts";
import { Mistake } from "./mistake.ts";
import type { Zone } from "../../rows/zone-offsets.ts";

/** A cell stays its canonical text, whatever its type, until something needs it as a number or a date. */
export type Value = string | boolean | Decimal | Moment | null;
export type Run<T> = (value: string | null, row: (column: number) => string | null) => T;

/** A compiled part of an expression. */
export interface Operand<T = Value> {
  /** Undefined for the literal `null`, which suits every type. */
  type: LogicalType | undefined;
  /** Of a number: no result is further from zero, or has more decimal places. Tighter than its type. */
  bound?: Decimal;
  run: Run<T>;
  /** Set when `run` is known to give text already, which saves a step for each row. */
  isText?: boolean;
  isConstant: boolean;
  at: number;
}

/** A look-up table. It is no value: it can only be indexed, tested with `empty`, chosen, or given another name. */
export interface TableOperand {
  table: Run<LookupTable>;
  /** Set when it is the same table for every row. */
  fixed?: LookupTable;
  at: number;
}

export type Term = Operand | TableOperand;

/** Where in which expression something is being compiled. */
export interface Site {
  scope: ExpressionScope;
  zone: Zone;
  /** The job's look-up tables, and the names that `CommonUtils.setCache` adds. */
  caches: Map<string, LookupTable>;
  at: number;
  /** False in a branch that a constant rules out, as the division in `${n} == 0 ? 0 : value / ${n}` may be. */
  isReachable: boolean;
}

/** Longer constants are made again for each row, so that a short expression cannot hold on to gigabytes. */
const MAX_KEPT_TEXT = 65_536;

export function constant<T>(value: T, type: LogicalType | undefined, at: number): Operand<T> {
  return { type, run: () => value, isConstant: true, at };
}

export function constantValue<T>(operand: Operand<T>): T {
  return operand.run(null, () => null);
}

export function asOperand(term: Term): Operand {
  if ("run" in term) return term;
  throw new Mistake(term.at, 'A look-up table is not a value. Take one from it, as in Lookup.table("name")[value].');
}

/** The result of `run`, which reads only `inputs`. Constants are worked out now, so an impossible one is a mistake. */
export function derive<T>(
  site: Site,
  type: LogicalType | undefined,
  inputs: Operand<unknown>[],
  run: Run<T>,
): Operand<T> {
  const operand = { type, run, isConstant: false, at: site.at };
  if (!inputs.every((input) => input.isConstant)) return operand;
  try {
    const value = constantValue(operand);
    return typeof value === "string" && value.length > MAX_KEPT_TEXT ? operand : constant(value, type, site.at);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    if (!site.isReachable) return operand;
    throw new Mistake(site.at, `This can never work: ${error.message}.`);
  }
}

/** Changes each value but NULL. */
export function mapped<A, B>(operand: Operand<A | null>, site: Site, change: (value: A) => B): Operand<B | null> {
  const { run } = operand;
  return derive({ ...site, at: operand.at }, operand.type, [operand], (value, row) => {
    const result = run(value, row);
    return result === null ? null : change(result);
  });
}
