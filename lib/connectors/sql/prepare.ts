import { FerrylineError } from "../../contracts/errors.ts";
import type { SqlTarget } from "./design.ts";
import type { TableName } from "./dialect.ts";
import { conditionOf } from "./errors.ts";
import { OWN_PREFIX, qualified } from "./names.ts";
import { stagedColumns, stagingTable } from "./staging.ts";
import { claimOn, parseWorkName, PUBLISHED, type WorkArea } from "./work-area.ts";

const PATIENCE_MILLISECONDS = 20_000;
const TASKS = ["before", "clear", "gather", "settle", "sift", "publish", "after"] as const;

export type TaskName = (typeof TASKS)[number];

/** Makes the run's tables, unless another run is loading one of its targets. */
export async function prepare(area: WorkArea): Promise<void> {
  const done = await area.exclusively(`${OWN_PREFIX}prepare`, PATIENCE_MILLISECONDS, () => createMissing(area));
  if (!done) throw new FerrylineError("transient", "Another run kept the destination busy while it prepared.");

  const { runId, generation } = area.load;
  const outdated = done.result.filter(({ name }) => {
    const work = parseWorkName(name);
    return work?.runId === runId && work.generation < generation;
  });
  // A late worker may still hold one. `discard` gets it in the end.
  await drop(area, outdated).catch((error: unknown) => {
    if (conditionOf(error) !== "locked") throw error;
  });
}

/** Answers the work tables that were there before, of any run. */
async function createMissing(area: WorkArea): Promise<TableName[]> {
  const { writer, syntax } = area;
  const present = await area.tablesWithPrefix(OWN_PREFIX);
  refuseRivals(area, present);
  const names = new Set(present.map((table) => qualified(syntax, table)));

  if (!names.has(area.control)) await area.createControl();
  const verdict = await area.row("verdict");
  if (!verdict) await writer.execute(area.insertRow("verdict", 0));
  // A work table that is missing now was renamed, and must not come back empty.
  if (verdict?.amount === PUBLISHED) return present;

  for (const target of area.targets) {
    for (const { table, sql } of workTablesOf(area, target)) {
      if (!names.has(qualified(syntax, table))) await writer.execute(sql);
    }
  }
  return present;
}

export function workTablesOf(area: WorkArea, target: SqlTarget): { table: TableName; sql: string }[] {
  const { writer } = area;
  const { definition } = target.detail;
  const [work, staging] = [area.workTable(target), stagingTable(area, target)];
  const staged = { table: staging, sql: writer.createWorkTable(staging, stagedColumns(writer, target)) };
  if (!definition) return [staged];
  const columns = target.columns.filter((column) => column !== null);
  const created = { table: work, sql: writer.createWorkTable(work, columns, definition) };
  return work.name === staging.name ? [created] : [created, staged];
}

export function refuseRivals(area: WorkArea, present: TableName[]): void {
  const claimed = new Map(
    area.targets.map(({ detail: { table } }) => [`${claimOn(table)} ${table.schema}`, table.name]),
  );
  for (const { schema, name } of present) {
    const work = parseWorkName(name);
    const target = work && work.runId !== area.load.runId && claimed.get(`${work.claim} ${schema}`);
    if (target) {
      throw new FerrylineError(
        "refused",
        `Run ${work.runId} is loading ${target}, or was stopped while it did. Let it finish, or remove its work: ` +
          `ferryline discard ${work.runId} (if its state is lost, drop the table ${name}).`,
      );
    }
  }
}

export async function discard(area: WorkArea): Promise<void> {
  await drop(area, await area.tablesWithPrefix(area.prefix));
  for (const task of TASKS) await area.writer.dropDetached?.({ lock: taskLock(area, task), schema: area.schemas[0]! });
}

export function taskLock(area: WorkArea, task: TaskName): string {
  return `${area.prefix}_${task}`;
}

async function drop({ writer, syntax }: WorkArea, tables: TableName[]): Promise<void> {
  if (tables.length > 0)
    await writer.execute(`DROP TABLE IF EXISTS ${tables.map((table) => qualified(syntax, table)).join(", ")}`);
}
