// Puts the slices that won into one table for each target. Parts are linked and not copied, so this is quick.
import type { Publication, Receipt } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { TableName } from "../sql/dialect.ts";
import type { Partition } from "./catalogue.ts";
import type { ClickHouseTarget } from "./design.ts";
import { qualified, text } from "./syntax.ts";
import { stagingStatement, token, type WorkTables } from "./work-tables.ts";

/** One statement that changes an existing table. */
export interface Change {
  partition: string;
  /** `rebuild` replaces a partition with a copy of the rows that stay, plus the new ones. */
  how: "move" | "attach" | "replace" | "rebuild";
  /** The target's partition when the change was planned, and the rows that it would have afterwards. */
  before: Omit<Partition, "id">;
  rowsAfter: number;
}

export interface Gathered {
  /** The suffix of its work table's name, less the count of changes that are made. */
  stem: string;
  changes: Change[];
}

interface Unfinished {
  stem: string;
  slices: number;
  /** The target's partitions that hold rows to be cleared, and how many of their rows stay. */
  rebuilt: Partition[];
  kept: number;
}

export interface Gathering {
  done: Gathered[];
  unfinished?: Unfinished;
}

export const EMPTY = { rows: 0, version: 0 };

export function gatheredTable(work: WorkTables, target: ClickHouseTarget, stem: string, changesMade = 0): TableName {
  return work.beside(target, `${stem}_${changesMade}`);
}

/** Goes on until every target is `done`, or the time is up. */
export async function gather(work: WorkTables, { receipts, deadline, from }: Publication): Promise<Gathering> {
  let { done = [], unfinished } = (from ?? {}) as Partial<Gathering>;
  for (const [index, target] of [...work.targets.entries()].slice(done.length)) {
    const own = receipts.filter((receipt) => receipt.table === index) as Receipt<string>[];
    const state = (unfinished && (await takeOver(work, target, unfinished))) ?? (await begin(work, target));
    const table = gatheredTable(work, target, state.stem);
    while (state.slices < own.length) {
      const slice = { schema: table.schema, name: own[state.slices++]!.output! };
      for (const { id } of await work.catalogue.partitions(slice)) {
        await work.client.execute(
          `ALTER TABLE ${qualified(table)} ATTACH PARTITION ID ${text(id)} FROM ${qualified(slice)}`,
        );
      }
      if (state.slices < own.length && Date.now() >= deadline.soft) return { done, unfinished: state };
    }
    const rows = own.reduce((sum, { rowsWritten }) => sum + rowsWritten, state.kept);
    [done, unfinished] = [[...done, await finish(work, target, state, rows)], undefined];
    if (Date.now() >= deadline.soft) break;
  }
  return { done };
}

/** The new name keeps out a twin of this call. Undefined where the twin was first. */
async function takeOver(
  work: WorkTables,
  target: ClickHouseTarget,
  state: Unfinished,
): Promise<Unfinished | undefined> {
  const stem = `all_${token()}`;
  const isOurs = await work.rename(gatheredTable(work, target, state.stem), gatheredTable(work, target, stem));
  return isOurs ? { ...state, stem } : undefined;
}

async function begin(work: WorkTables, target: ClickHouseTarget): Promise<Unfinished> {
  const { client, catalogue } = work;
  const { clear, table } = target.detail;
  const state = { stem: `all_${token()}`, slices: 0, rebuilt: [], kept: 0 };
  const gathered = gatheredTable(work, target, state.stem);
  await client.execute(stagingStatement(gathered, target));
  if (typeof clear !== "object") return state;

  // A mutation cannot be fenced: one that came late would delete the new rows.
  const partitionOf = "splitByChar('_', _part)[1]";
  const partitions = await catalogue.partitions(table);
  // With the condition in a WHERE, this crashes version 18.
  const found = await client.query(
    `SELECT ${partitionOf}, count() FROM ${qualified(table)} GROUP BY ${partitionOf} HAVING countIf(ifNull(${clear.where}, 0)) > 0`,
  );
  const visible = new Map(found.map(([id, rows]) => [id, Number(rows)]));
  const rebuilt = partitions.filter(({ id }) => visible.has(id));
  if (rebuilt.length === 0) return state;
  const within = `${qualified(table)} WHERE ${partitionOf} IN (${rebuilt.map(({ id }) => text(id)).join(", ")})`;
  if (rebuilt.some(({ id, rows }) => visible.get(id)! < rows)) {
    throw new FerrylineError(
      "refused",
      `${target.name} stores rows that this user does not see, so the rows that stay cannot be copied. Nothing was published. ` +
        "Lift its row policy, or run OPTIMIZE TABLE … FINAL if rows were deleted or are being merged, and resume.",
    );
  }
  await client.execute(
    `INSERT INTO ${qualified(gathered)} (${clear.columns}) SELECT ${clear.columns} FROM ${within} AND NOT ifNull(${clear.where}, 0)`,
  );
  return { ...state, rebuilt, kept: await client.count(qualified(gathered)) };
}

async function finish(
  work: WorkTables,
  target: ClickHouseTarget,
  { stem, rebuilt }: Unfinished,
  rows: number,
): Promise<Gathered> {
  const { table, state, clear, adding } = target.detail;
  const staged = await work.catalogue.partitions(gatheredTable(work, target, stem));
  const found = staged.reduce((sum, partition) => sum + partition.rows, 0);
  if (found !== rows) {
    throw new FerrylineError(
      "refused",
      `The work tables of ${target.name} hold ${found} rows and not ${rows}. Nothing was published. Run the job again.`,
    );
  }
  if (state !== "existing") return { stem, changes: [] };
  const present = await work.catalogue.partitions(table);
  const byId = (partitions: Partition[]): Map<string, Partition> => new Map(partitions.map((each) => [each.id, each]));
  const [arriving, copied, now] = [byId(staged), byId(rebuilt), byId(present)];
  const ids = new Set([...arriving.keys(), ...(clear === "all" ? now : copied).keys()]);
  const changes = [...ids].map((partition): Change => {
    const how = clear === "all" ? "replace" : copied.has(partition) ? "rebuild" : adding!;
    const { rows: had, version } = copied.get(partition) ?? now.get(partition) ?? EMPTY;
    const rowsAfter = (arriving.get(partition)?.rows ?? 0) + (how === adding ? had : 0);
    return { partition, how, before: { rows: had, version }, rowsAfter };
  });
  return { stem, changes };
}
