import type { TableDefinition } from "./builder.ts";
import type { Deadline } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Column } from "../../contracts/schema.ts";
import type { SqlTarget } from "./design.ts";
import type { TableName, Writer } from "./dialect.ts";
import { conditionOf } from "./errors.ts";
import { perform, stagedWorkLost, type Action } from "./perform.ts";
import { PUBLISHED, type WorkArea } from "./work-area.ts";

/** Answers false while the work is not finished. */
export async function settle(area: WorkArea, round: number, deadline: Deadline): Promise<boolean> {
  const actions = await settleActions(area);
  return actions.length === 0 || perform(area, "settle", round, actions, deadline);
}

export async function settleActions(area: WorkArea): Promise<Action[]> {
  const actions: Action[] = [];
  for (const { work, definition, target } of newTables(area)) {
    const statements = await area.writer.completeTable(work, definition, target.columns as Column[]);
    actions.push(...statements.map((statement) => ({ ...statement, target, siftable: true })));
  }
  return actions;
}

export function renamesOf(area: WorkArea): ReturnType<Writer["rename"]> {
  return area.writer.rename(newTables(area));
}

function newTables(area: WorkArea): { work: TableName; definition: TableDefinition; target: SqlTarget }[] {
  return area.targets.flatMap((target) => {
    const { definition } = target.detail;
    return definition ? [{ work: area.workTable(target), definition, target }] : [];
  });
}

/** A rename that commits by itself comes after the verdict, when it is too late to find that it cannot be done. */
export async function checkRenames(area: WorkArea): Promise<void> {
  const present = new Set((await area.tablesWithPrefix(area.prefix)).map(({ name }) => name));
  let obstacle: FerrylineError | undefined;
  for (const { work, target } of newTables(area)) {
    if (!present.has(work.name)) obstacle ??= stagedWorkLost();
    else if (await area.writer.relation(target.detail.table)) {
      const message = `Table ${target.name} was created by someone else during the run. Nothing was published.`;
      obstacle ??= new FerrylineError("refused", message);
    }
  }
  // Read last, since this run's own rename looks the same.
  if (obstacle && (await area.row("verdict"))?.amount !== PUBLISHED) throw obstacle;
}

/** A rename that commits by itself is proved by the catalogue: it has happened when the work tables are gone. */
export async function rollForward(area: WorkArea, statements: string[]): Promise<boolean> {
  const work = newTables(area)[0]?.work;
  const isDone = async (): Promise<boolean> =>
    !work || !(await area.writer.tablesWithPrefix(work.schema, work.name)).includes(work.name);
  try {
    if (!(await isDone())) for (const sql of statements) await area.writer.execute(sql);
    return true;
  } catch (error) {
    if (conditionOf(error) === "locked") return false;
    if (await isDone()) return true;
    throw error;
  }
}
