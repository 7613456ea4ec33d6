import { describe, expect, it } from "vitest";
import { checkJob } from "../check/checking.ts";
import { runDirty } from "../dirty/support.ts";
import { frozenAt } from "../engine/intercept.ts";
import { startedRun } from "../engine/runs.ts";
import { databaseWith, ENGINES, SERVERS } from "../support/databases.ts";
import { itemsIn, loseSnapshots } from "../support/items.ts";
import { expectComplete } from "../support/outcomes.ts";
import { failureOf, runJob, succeeds } from "../support/run-job.ts";
import { SQL_ENGINES, tableTarget, type TableMode } from "../support/targets.ts";
import type { Engine } from "../testbed/index.ts";
import { expectCounts, fromCsv, linesOf } from "./support.ts";

const TABLE = `CREATE TABLE t (id int PRIMARY KEY, email varchar(9) UNIQUE, n int DEFAULT 5 CHECK (n > 0));
  INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1);`;
const DIRECT = { staging: false };
const TOLERANT = { dirty: { limit: 9 } };

async function directRun(engine: Engine, mode: TableMode) {
  const target = await tableTarget(engine, mode);
  return startedRun({ ...target, options: { ...target.options, ...DIRECT } });
}

describe.for(ENGINES)("without staging, into %s", (engine) => {
  it.for([
    ["dirty", [1, 0, 4], ["1,a,1", "2,b,1", "3,c,5"]],
    ["ignore", [1, 2, 2], ["1,a,1", "2,b,1", "3,c,5"]],
    ["update", [2, 1, 2], ["1,z,1", "2,b,1", "3,d,5"]],
    ["replace", [2, 1, 2], ["1,z,5", "2,b,1", "3,d,5"]],
  ] as const)("onConflict %s counts every row", async ([onConflict, [written, skipped, dirty], lines]) => {
    const to = await databaseWith(engine, TABLE);
    const text = "id,email\n3,c\n3,d\n1,z\n4,b\nx,y\n";
    const run = await runDirty(fromCsv(text, to, { ...DIRECT, onConflict }, TOLERANT));
    expectCounts(run.report, written, skipped, dirty);
    expect(run.dirty.map(({ line }) => line)).toEqual(expect.arrayContaining([5, 6]));
    expect(await linesOf(to)).toEqual(lines);
    expect(await to.tables()).toEqual(["t"]);
  });
});

describe.for(SERVERS)("without staging, in %s", (engine) => {
  it("clears only for a row that can be loaded, unless the job allows an empty source", async () => {
    const to = await databaseWith(engine, TABLE);
    const replacing = { ...DIRECT, clear: "all" };
    expect(await failureOf(fromCsv("id\n", to, replacing))).toMatch(/allowEmpty/);
    expect(await failureOf(fromCsv("id\nx\n", to, replacing, TOLERANT))).toMatch(/Every row/);
    expect(await linesOf(to)).toEqual(["1,a,1", "2,b,1"]);

    const partly = { ...DIRECT, clear: { where: "id = 2" }, onNewColumn: "add" };
    expectCounts((await runDirty(fromCsv("id,more\n2,m\n", to, partly), "tiny, in a Lambda")).report, 1);
    expect(await linesOf(to)).toEqual(["1,a,1,", "2,,5,m"]);
    expectCounts(await succeeds(fromCsv("id\n", to, { ...replacing, allowEmpty: true })), 0);
    expect(await linesOf(to)).toEqual([]);
  });

  it("says what a failure leaves, and refuses rows that need their parents first", async () => {
    const to = await databaseWith(
      engine,
      `${TABLE} CREATE TABLE tree (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES tree (id))`,
    );
    const job = fromCsv("id,n\n1,1\n2,-1\n", to, { ...DIRECT, clear: "all" });
    expect((await checkJob(job)).guarantees!.atomicity).toEqual([expect.stringMatching(/^Not all or nothing/)]);
    const { error } = await runJob(job);
    expect(error).toMatch(/what was done stays: any clear/);
    expect(error).not.toMatch(/Nothing was published/);
    expect(await failureOf(fromCsv("id\n1\n", to, { ...DIRECT, table: "tree" }))).toMatch(/before its parent/);
  });
});

describe.for(SQL_ENGINES)("an interrupted load without staging, into %s", (engine) => {
  it("reports what shows, shuts out a late worker, and resumes without clearing again", async () => {
    const { target, rig, ref } = await directRun(engine, "clear");
    const [second, third] = await rig.moveFirst(ref);
    const unreported = await frozenAt(/^put .*receipts/, () => rig.move(second!));
    const late = await frozenAt(/^execute UPDATE .*'gate'/, () => rig.move(third!));
    rig.crash(ref);

    const stopped = await rig.service.stop(ref.runId);
    await Promise.all([late(), unreported()]);

    expect(stopped.status).toBe("stopped");
    expect(stopped.rowsWritten).toBeGreaterThan(0);
    expect(await itemsIn(target.place)).toHaveLength(stopped.rowsWritten);
    await expectComplete(target, await rig.resume(ref));
  });

  it("starts again only where that doubles no row", async () => {
    const clearing = await directRun(engine, "clear");
    await clearing.rig.moveFirst(clearing.ref);
    await loseSnapshots(clearing.from);
    await expectComplete(clearing.target, await clearing.rig.finish(clearing.ref));

    const { from, target, rig, ref } = await directRun(engine, "keyless append");
    await rig.moveFirst(ref);
    await loseSnapshots(from);
    const report = await rig.finish(ref);
    expect(report).toMatchObject({ status: "failed", error: expect.stringMatching(/loaded twice/) });
    expect(await itemsIn(target.place)).toHaveLength(report.rowsWritten + 1);
  });
});
