import { FerrylineError } from "../../contracts/errors.ts";
import type { SqlTarget } from "./design.ts";
import { ALWAYS } from "./key-sets.ts";
import { rowsOf } from "./names.ts";
import type { Action } from "./perform.ts";
import type { WorkArea } from "./work-area.ts";

export async function additions({ writer, targets }: WorkArea): Promise<Action[]> {
  const actions: Action[] = [];
  for (const target of targets) {
    const { table, additions = [] } = target.detail;
    const statement = additions.length > 0 && !target.direct ? await writer.addColumns(table, additions) : undefined;
    if (statement) actions.push({ ...statement, target });
  }
  return actions;
}

/** The design found the table empty, but rows may have come since, above all when the run was resumed. */
export function emptiness(area: WorkArea, target: SqlTarget): Action[] {
  if (target.detail.definition ?? target.direct) return [];
  const message = `Table ${target.name} was given rows during the run. Nothing was published. Use --append, --replace or --upsert.`;
  const table = rowsOf(area.syntax, target.detail.table);
  return [{ ...requireNoRows(area, table, ALWAYS, new FerrylineError("refused", message)), target }];
}

/** Fails the task when any row of the table meets the condition. In MySQL that also locks the rows which it read. */
export function requireNoRows({ control }: WorkArea, table: string, condition: string, failure: Error): Action {
  const sql = `DELETE FROM ${control} WHERE name = 'verdict' AND EXISTS (SELECT 1 FROM ${table} WHERE ${condition})`;
  return { sql, rows: 0, mismatch: () => Promise.resolve(failure) };
}

/** A job's `clear.where` is meant in its own time zone. */
export function inZone({ syntax, idioms }: WorkArea, timeZone: string, actions: Action[]): Action[] {
  if (timeZone === "UTC" || actions.length === 0 || !idioms.hasTimeZone) return actions;
  return [{ sql: syntax.setTimeZone(timeZone) }, ...actions, { sql: syntax.setTimeZone("UTC") }];
}
