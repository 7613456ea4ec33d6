// Shows a gathered table's rows. Its name holds the count of changes made, so a statement that comes late fails.
import type { Deadline } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { TableName } from "../sql/dialect.ts";
import type { Partition } from "./catalogue.ts";
import type { ClickHouseTarget } from "./design.ts";
import { hasNumber, SAME_QUERY_RUNS, TABLE_EXISTS, UNKNOWN_TABLE } from "./errors.ts";
import { EMPTY, gatheredTable, type Change, type Gathered } from "./gather.ts";
import { qualified, text } from "./syntax.ts";
import { token, type WorkTables } from "./work-tables.ts";

/** `waiting`: another call is at it. */
export type Progress = "done" | "progress" | "waiting";

export function changeStatement(
  { how, partition }: Pick<Change, "how" | "partition">,
  from: TableName,
  to: TableName,
): string {
  const id = `PARTITION ID ${text(partition)}`;
  if (how === "move") return `ALTER TABLE ${qualified(from)} MOVE ${id} TO TABLE ${qualified(to)}`;
  return `ALTER TABLE ${qualified(to)} ${how === "attach" ? "ATTACH" : "REPLACE"} ${id} FROM ${qualified(from)}`;
}

export function renameStatement(renames: [TableName, TableName][]): string {
  return `RENAME TABLE ${renames.map((pair) => pair.map(qualified).join(" TO ")).join(", ")}`;
}

export function gone({ name }: ClickHouseTarget): FerrylineError {
  return new FerrylineError(
    "refused",
    `The work tables of ${name} are gone, so it cannot be published. Run the job again.`,
  );
}

export async function reveal(
  work: WorkTables,
  target: ClickHouseTarget,
  gathered: Gathered,
  deadline: Deadline,
): Promise<Progress> {
  const tables = await work.beginningWith(work.beside(target, `${gathered.stem}_`));
  try {
    if (target.detail.state !== "existing") return await swapIn(work, target, gathered.stem, tables);
    return await changePartitions(work, target, gathered, tables, deadline);
  } catch (error) {
    if (hasNumber(error, SAME_QUERY_RUNS)) return "waiting";
    if (!hasNumber(error, UNKNOWN_TABLE, TABLE_EXISTS)) throw error;
    // It is another call's doing only if that call has renamed something.
    const now = await work.beginningWith(work.beside(target, `${gathered.stem}_`));
    if (JSON.stringify(now) === JSON.stringify(tables)) throw error;
    return "waiting";
  }
}

async function swapIn(
  work: WorkTables,
  target: ClickHouseTarget,
  stem: string,
  tables: TableName[],
): Promise<Progress> {
  const { table, state } = target.detail;
  const old = work.beside(target, `${stem}_old`);
  const fresh = tables.find(({ name }) => name !== old.name);
  const isInPlace = await work.exists(table);
  const isOldAside = tables.some(({ name }) => name === old.name);
  if (!fresh) {
    if (isInPlace && (state === "created" || isOldAside)) return "done";
    throw gone(target);
  }
  // The renames of one statement happen in turn. The first one fails if this is late, before the target is touched.
  const claimed = work.beside(target, `${stem}_${token()}`);
  const aside: [TableName, TableName][] = state === "recreated" && !isOldAside ? [[table, old]] : [];
  const first: [TableName, TableName][] = aside.length > 0 ? [[fresh, claimed], ...aside] : [];
  await work.client.execute(renameStatement([...first, [first.length > 0 ? claimed : fresh, table]]), {
    query_id: work.prefix,
  });
  return "done";
}

async function changePartitions(
  work: WorkTables,
  target: ClickHouseTarget,
  { stem, changes }: Gathered,
  tables: TableName[],
  deadline: Deadline,
): Promise<Progress> {
  let [current] = tables;
  // A listing may miss a table that is being renamed, but not twice.
  if (!current) [current] = await work.beginningWith(work.beside(target, `${stem}_`));
  if (!current) throw gone(target);
  const [count, claim] = current.name.slice(work.beside(target, `${stem}_`).name.length).split("_");
  for (let made = Number(count), wasTried = claim !== undefined; made < changes.length; wasTried = false) {
    const change = changes[made]!;
    const isRepeatable = change.how === "move" || change.how === "replace";
    if (!isRepeatable) {
      const claimed = work.beside(target, `${stem}_${made}_${token()}`);
      if (!(await work.rename(current, claimed))) return "waiting";
      current = claimed;
    }
    if (isRepeatable || (await isStillToDo(work, target, change, wasTried))) {
      // The server runs no two statements of one id at once.
      await work.client.execute(changeStatement(change, current, target.detail.table), { query_id: work.prefix });
    }
    const next = gatheredTable(work, target, stem, ++made);
    if (!(await work.rename(current, next))) return "waiting";
    current = next;
    if (Date.now() >= deadline.soft) return "progress";
  }
  return "done";
}

export function versionOf(partitions: Partition[], id: string): Omit<Partition, "id"> {
  return partitions.find((partition) => partition.id === id) ?? EMPTY;
}

/** For a change that must be made just once, the partition itself tells whether an earlier call made it. */
async function isStillToDo(
  work: WorkTables,
  target: ClickHouseTarget,
  change: Change,
  wasTried: boolean,
): Promise<boolean> {
  if (change.how === "attach" && !wasTried) return true;
  const partitions = await work.catalogue.partitions(target.detail.table, { query_id: work.prefix });
  const { rows, version } = versionOf(partitions, change.partition);
  if (version === change.before.version) return true;
  if (wasTried && rows === change.rowsAfter) return false;
  const state = wasTried ? "it is unknown whether this run's rows are in it" : "it was left as it is";
  throw new FerrylineError(
    "refused",
    `Partition ${change.partition} of ${target.name} changed while the run was publishing, so ${state}. ` +
      "Earlier partitions are published. Stop other writers, discard the run, and load again with destination.clear.",
  );
}
