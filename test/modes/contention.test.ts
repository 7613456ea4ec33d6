import { describe, expect, it } from "vitest";
import { deadlines, Rig } from "../engine/rig.ts";
import { slowDown } from "../engine/slow-down.ts";
import { databaseWith } from "../support/databases.ts";
import { patiently } from "../support/items.ts";
import { SQL_ENGINES } from "../support/targets.ts";
import type { Database } from "../testbed/index.ts";
import { expectCounts, fromCsv, linesOf } from "./support.ts";

const TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old');";

async function stagedMerge(to: Database, text: string, destination: object = {}, split = 0) {
  const rig = new Rig();
  const ref = await rig.start(fromCsv(text, to, { onConflict: "update", ...destination }, { retries: { split } }));
  await rig.stage(ref);
  return { rig, ref };
}

function untilBlocked(to: Database, statement: string): Promise<void> {
  const waiting =
    to.engine === "postgres"
      ? `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '${statement}%'`
      : `SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting%lock' AND info LIKE '${statement}%'`;
  return expect.poll(() => to.query(waiting), patiently).toHaveLength(1);
}

describe.for(SQL_ENGINES)("a merge into %s", (engine) => {
  it("finishes in the server after its client has gone, with its counts and its after", async () => {
    const to = await databaseWith(engine, TABLE);
    const { rig, ref } = await stagedMerge(to, "id,v\n1,a\n2,b\n2,c\n", { after: "INSERT INTO t VALUES (3, 'after')" });
    const hurry = await slowDown(to, "CREATE TRIGGER slow AFTER UPDATE ON t");
    rig.deadline = deadlines["tiny, in a Lambda"];

    for (let call = 0; call < 3; call++) expect(await rig.advance(ref)).toMatchObject({ action: "wait" });
    expect(await linesOf(to)).toEqual(["1,old"]);
    await hurry();

    expectCounts(await rig.finish(ref), 2, 1);
    expect(await linesOf(to)).toEqual(["1,a", "2,c", "3,after"]);
  });

  it("lets reads pass while it cannot get its lock, and uses up no retries", async () => {
    const to = await databaseWith(engine, TABLE);
    const { rig, ref } = await stagedMerge(to, "id,v,more\n1,a,m\n", { onNewColumn: "add" });
    const [report, application] = [await to.connect(), await to.connect()];
    await report.query("BEGIN; SELECT * FROM t");

    const attempt = rig.advance(ref);
    await untilBlocked(to, "ALTER TABLE");
    // This queues behind the publish, whose own blocker is still there when it returns.
    expect(await application.query("SELECT * FROM t")).toEqual([["1", "old"]]);
    expect(await attempt).toMatchObject({ action: "wait" });
    await report.close();

    expectCounts(await rig.finish(ref), 1);
    expect(await linesOf(to)).toEqual(["1,a,m"]);
  });
});

it("a merge updates a row that the application adds while it runs", async () => {
  const to = await databaseWith("postgres", TABLE);
  const { rig, ref } = await stagedMerge(to, "id,v\n2,merged\n", {}, 3);
  const application = await to.connect();
  await application.query("BEGIN; INSERT INTO t VALUES (2, 'application')");

  const finished = rig.finish(ref);
  await untilBlocked(to, "MERGE INTO");
  await application.query("COMMIT");

  expectCounts(await finished, 1);
  expect(await linesOf(to)).toEqual(["1,old", "2,merged"]);
});
