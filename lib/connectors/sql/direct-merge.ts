import type { Slice, SliceInput } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { SqlTarget } from "./design.ts";
import { conditionOf, SqlError } from "./errors.ts";
import { forbiddenChanges, isTaken, mergeStatements, overwrites } from "./merge.ts";
import { nameList, qualified } from "./names.ts";
import { loadedNames, stagedColumns, stagingLoader, type LoadRows } from "./staging.ts";
import { ranked } from "./winners.ts";
import type { WorkArea } from "./work-area.ts";
import { loadAll } from "./write.ts";

/** Merges a slice into its table a few megabytes at a time, through a temporary table. */
export async function mergeDirectly(
  area: WorkArea,
  target: SqlTarget,
  slice: Slice,
  input: SliceInput,
): Promise<{ rowsWritten: number; rowsSkipped: number }> {
  const { writer, syntax } = area;
  const scratch = writer.merging.scratch!;
  const name = { schema: scratch.schema ?? target.detail.table.schema, name: `${area.prefix}_scratch` };
  const table = qualified(syntax, name);
  try {
    for (const sql of scratch.create(writer.createWorkTable(name, stagedColumns(area, target))))
      await writer.execute(sql);
  } catch (cause) {
    if (conditionOf(cause) !== "denied") throw cause;
    const fix = "With staging: false, rows are merged through a temporary table. Let the user create those.";
    throw new FerrylineError("refused", `${(cause as Error).message}. ${fix}`, { cause });
  }

  const stage = await stagingLoader(area, table, target, slice);
  let [rowsWritten, lastWritten] = [0, 0];
  const load: LoadRows = async (rows) => {
    const staged = await stage(rows);
    lastWritten = await mergeChunk(area, target, table);
    await writer.execute(scratch.empty(table));
    return staged;
  };
  const taken = await loadAll(area, target, input, load, () => (rowsWritten += lastWritten));
  await writer.execute(scratch.drop(table));
  return { rowsWritten, rowsSkipped: taken - rowsWritten };
}

/** Answers how many rows it wrote. No statement names the temporary table twice, which MySQL cannot do. */
async function mergeChunk(area: WorkArea, target: SqlTarget, scratch: string): Promise<number> {
  const { writer, syntax } = area;
  const merge = target.detail.merge!;
  const keys = merge.key.map((name) => syntax.name(name));
  const all = ranked(area, target, nameList(syntax, loadedNames(target)), scratch, keys);
  const winners = `(SELECT * FROM (${all}) fl__ranked WHERE fl__rank = 1)`;
  const count = async (where: string): Promise<number> =>
    Number((await writer.query(`SELECT count(*) FROM ${winners} fl__winners WHERE ${where}`))[0]![0]);

  for (const { condition, reason, columns } of forbiddenChanges(area, target, true)) {
    if ((await count(condition)) > 0)
      throw new SqlError("refused", target.name, { reason, column: columns[0], condition: "bad-rows" });
  }
  const expected = await count(overwrites(merge) ? "1 = 1" : `NOT ${isTaken(area, target)}`);
  let written = 0;
  for (const sql of mergeStatements(area, target, winners)) written += await writer.execute(sql);
  if (written === expected) return written;
  throw new FerrylineError(
    "transient",
    `${target.name} took ${written} of ${expected} rows: a trigger or rule drops the rest, or others keep adding the same keys.`,
  );
}
