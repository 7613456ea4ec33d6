import type { Target } from "../contracts/destination.ts";
import type { Table } from "../contracts/schema.ts";

export interface TypedTable {
  /** What to design the target from. */
  table: Table;
  /** Adds to that target what the engine needs to check the types. */
  finish<T extends Target>(this: void, target: T): T;
}

/**
 * For a destination that makes a new, typed table: gives the columns that have no declared type ones that lose
 * nothing. With `keepsScale`, its decimals with no precision keep each value's own decimal places.
 */
export async function typedTable(source: Table, options: { keepsScale: boolean }): Promise<TypedTable> {
  if (!source.columns.some(({ untyped }) => untyped)) return { table: source, finish: (target) => target };
  const { table, inferred, notes } = (await import("./infer.ts")).inferTypes(source, options);
  return { table, finish: (target) => ({ ...target, inferred, notes: [...target.notes, ...notes] }) };
}
