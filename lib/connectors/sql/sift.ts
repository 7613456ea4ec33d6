import type { Deadline } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { RowRules } from "./constraints.ts";
import type { SqlTarget } from "./design.ts";
import { SqlError } from "./errors.ts";
import { nameList, qualified } from "./names.ts";
import { taskLock } from "./prepare.ts";
import { inZone } from "./existing-tables.ts";
import { perform, type Action } from "./perform.ts";
import { among, keysOf, Sieves, type Sieve } from "./sieves.ts";
import { SIFTED_COLUMNS, siftedRowName, siftedTable } from "./sifted-rows.ts";
import { parentsFirst, type Linked } from "./table-order.ts";
import { doneRowOf } from "./tasks.ts";
import { PUBLISHED, type WorkArea } from "./work-area.ts";

/**
 * Moves the staged rows that break a constraint into tables of their own, in one task. Parents go first, so that the
 * children of their dirty rows are found too. Answers false while the work is not finished.
 */
export async function sift(area: WorkArea, round: number, timeZone: string, deadline: Deadline): Promise<boolean> {
  if (await area.row(doneRowOf(area, "sift", round))) return true;
  const keyed = area.targets.flatMap((target, index): Linked[] =>
    target.detail.definition?.key.length ? [{ index, target, foreignKeys: [] }] : [],
  );
  const tables = [...keyed, ...(await parentsFirst(area))];
  if (!(await area.exclusively(taskLock(area, "sift"), 0, () => createSiftedTables(area, tables)))) return false;

  // The verdict row's lock keeps this and a publish apart.
  const actions: Action[] = [
    {
      sql: `UPDATE ${area.control} SET detail = 'sift ${area.load.generation} ${round}' WHERE name = 'verdict' AND amount <> ${PUBLISHED}`,
      rows: 1,
      mismatch: () => Promise.resolve(new FerrylineError("transient", "The run was published while it was sifted.")),
    },
  ];
  for (const linked of tables) actions.push(...(await siftTable(area, linked, round, timeZone)));
  return perform(area, "sift", round, actions, deadline);
}

async function createSiftedTables(area: WorkArea, tables: Linked[]): Promise<void> {
  const present = new Set((await area.tablesWithPrefix(area.prefix)).map((table) => qualified(area.syntax, table)));
  for (const { target } of tables) {
    const table = siftedTable(area, target);
    const columns = [...target.columns.filter((column) => column !== null), ...SIFTED_COLUMNS];
    if (!present.has(qualified(area.syntax, table)))
      await area.writer.execute(area.writer.createWorkTable(table, columns));
  }
}

async function siftTable(area: WorkArea, linked: Linked, round: number, timeZone: string): Promise<Action[]> {
  const { index, target, foreignKeys } = linked;
  const work = qualified(area.syntax, area.workTable(target));
  const actions: Action[] = (area.writer.constraints.beforeSifting?.(work) ?? []).map((sql) => ({ sql }));
  for (const sieve of new Sieves(area, target, await rulesOf(area, target)).inOrder(foreignKeys)) {
    if (!(await canEvaluate(area, work, sieve))) continue;
    const moves = statementsFor(area, target, sieve, round).map((sql) => ({ sql, target }));
    actions.push(...inZone(area, sieve.zoned ? timeZone : "UTC", moves));
  }
  const count = `(SELECT count(*) FROM ${qualified(area.syntax, siftedTable(area, target))} WHERE _fl_round = ${round})`;
  return [...actions, { sql: area.insertRow(siftedRowName(area, round, index), 0, count) }];
}

async function rulesOf({ writer, syntax }: WorkArea, { detail: { table, definition } }: SqlTarget): Promise<RowRules> {
  if (!definition) return writer.constraints.rowRules(table);
  const { key } = definition;
  const primary = { name: "the primary key", columns: key, expressions: key.map((name) => syntax.name(name)) };
  return { checks: [], uniqueKeys: [primary], defaults: [] };
}

/** A constraint may need a column that only the insert will fill, or a table that this user may not read. */
async function canEvaluate({ writer }: WorkArea, work: string, { condition }: Sieve): Promise<boolean> {
  try {
    await writer.query(`SELECT 1 FROM ${work} WHERE ${condition} LIMIT 0`);
    return true;
  } catch (error) {
    if (error instanceof SqlError && error.kind === "refused") return false;
    throw error;
  }
}

function statementsFor(area: WorkArea, target: SqlTarget, sieve: Sieve, round: number): string[] {
  const { syntax, writer } = area;
  const [from, sifted] = [area.workTable(target), siftedTable(area, target)].map((table) => qualified(syntax, table));
  const names = target.columns.flatMap((column) => column?.name ?? []);
  const columns = nameList(syntax, names);
  const move = {
    from: from!,
    into: `${sifted} (${columns}, ${SIFTED_COLUMNS.map(({ name }) => name).join(", ")})`,
    columns,
    labels: `${syntax.text(sieve.reason)}, ${sieve.columns.length === 1 ? syntax.text(sieve.columns[0]!) : "NULL"}, ${round}`,
    condition: sieve.condition,
  };
  if (!sieve.groups) return writer.constraints.moveRows(move);

  // Staged rows have no identity, so whole groups go and the first of each comes back.
  const { keys, where } = sieve.groups;
  const moved = `${where} AND ${among(keys, keysOf(keys, sifted!, "_fl_rank = 1", "DISTINCT"))}`;
  return [
    ...writer.constraints.moveRows({ ...move, groups: { keys: keys.join(", "), moved } }),
    `INSERT INTO ${from} (${columns}) SELECT ${columns} FROM ${sifted} WHERE _fl_rank = 1`,
    `DELETE FROM ${sifted} WHERE _fl_rank = 1`,
  ];
}
