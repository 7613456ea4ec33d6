import { FerrylineError } from "../../contracts/errors.ts";
import type { SqlTarget } from "./design.ts";
import { nameList, qualified } from "./names.ts";
import { stagedWorkLost, type Action } from "./perform.ts";
import type { Linked } from "./table-order.ts";
import type { WorkArea } from "./work-area.ts";

export async function additions({ writer, targets }: WorkArea): Promise<Action[]> {
  const actions: Action[] = [];
  for (const target of targets) {
    const { table, additions = [] } = target.detail;
    const statement = additions.length > 0 ? await writer.addColumns(table, additions) : undefined;
    if (statement) actions.push({ ...statement, target });
  }
  return actions;
}

/** The design found the table empty, but rows may have come since, above all when the run was resumed. */
export function emptiness(area: WorkArea, target: SqlTarget): Action[] {
  if (target.detail.definition) return [];
  const message = `Table ${target.name} was given rows during the run. Nothing was published. Use --append or --replace.`;
  return [requireNoRows(area, target, "1 = 1", message)];
}

function requireNoRows({ syntax, control }: WorkArea, target: SqlTarget, condition: string, message: string): Action {
  const hasRows = `EXISTS (SELECT 1 FROM ${qualified(syntax, target.detail.table)} WHERE ${condition})`;
  const mismatch = (): Promise<Error> => Promise.resolve(new FerrylineError("refused", message));
  return { sql: `DELETE FROM ${control} WHERE name = 'verdict' AND ${hasRows}`, rows: 0, target, mismatch };
}

export async function clearing(area: WorkArea, linked: Linked, timeZone: string): Promise<Action[]> {
  const { target } = linked;
  const { table, clear } = target.detail;
  if (!clear) return [];
  const sql = `DELETE FROM ${qualified(area.syntax, table)} WHERE ${clear}${rowOrder(area, linked, "DESC")}`;
  const actions: Action[] = [{ sql, target }];
  if (await area.writer.constraints.maySwallowDeletes?.(table)) {
    const message = `A trigger or rule of ${target.name} kept rows that were to be cleared. Nothing was published. Append, or clear it yourself.`;
    actions.push(requireNoRows(area, target, clear, message));
  }
  return inZone(area, timeZone, actions);
}

/** A job's `clear.where` is meant in its own time zone. */
export function inZone({ syntax }: WorkArea, timeZone: string, actions: Action[]): Action[] {
  if (timeZone === "UTC") return actions;
  return [{ sql: syntax.setTimeZone(timeZone) }, ...actions, { sql: syntax.setTimeZone("UTC") }];
}

/** Where each row is checked at once, a table that refers to itself goes by its key: parents mostly have lower ones. */
function rowOrder({ writer, syntax }: WorkArea, { target, foreignKeys }: Linked, direction: "ASC" | "DESC"): string {
  const key = foreignKeys.find(({ staged }) => staged === target)?.parentColumns;
  const isLoaded = (name: string): boolean => target.columns.some((column) => column?.name === name);
  if (!writer.constraints.checksEachRow || !key || (direction === "ASC" && !key.every(isLoaded))) return "";
  return ` ORDER BY ${key.map((name) => `${syntax.name(name)} ${direction}`).join(", ")}`;
}

export function insertion(area: WorkArea, linked: Linked, rows: number): Action {
  const { target } = linked;
  const { writer, syntax } = area;
  const work = qualified(syntax, area.workTable(target));
  const columns = nameList(
    syntax,
    target.columns.flatMap((column) => (column ? [column.name] : [])),
  );
  const mismatch = async (matched: number): Promise<Error> => {
    const [row] = await writer.query(`SELECT count(*) FROM ${work}`);
    if (Number(row![0]) !== rows) return stagedWorkLost();
    return new FerrylineError(
      "data",
      `${target.name} took ${matched} of the ${rows} rows that were sent to it: a trigger or rule drops the rest. Nothing was published.`,
    );
  };
  const sql = writer.insertFrom(qualified(syntax, target.detail.table), columns, work) + rowOrder(area, linked, "ASC");
  return { sql, rows, target, mismatch, siftable: true };
}
