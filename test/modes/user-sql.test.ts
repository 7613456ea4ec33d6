import { describe, expect, it } from "vitest";
import { checkJob } from "../check/checking.ts";
import { runDirty } from "../dirty/support.ts";
import { frozenAt } from "../engine/intercept.ts";
import { deadlines, Rig } from "../engine/rig.ts";
import { startedRun } from "../engine/runs.ts";
import { databaseWith, SERVERS } from "../support/databases.ts";
import { ITEM_COUNT, loseSnapshots } from "../support/items.ts";
import { failureOf } from "../support/run-job.ts";
import { tableTarget } from "../support/targets.ts";
import { expectCounts, fromCsv, linesOf } from "./support.ts";

const LOG = "CREATE TABLE log (what varchar(40), n int);";
const noting = (what: string, table = "t") => `INSERT INTO log SELECT '${what}', count(*) FROM ${table}`;

describe.for(SERVERS)("the user's SQL in %s", (engine) => {
  /** It commits by itself, and fails while there is no table `later`. */
  const apart = engine === "postgres" ? "VACUUM later" : "TRUNCATE TABLE later";

  describe.for(["ample", "tiny, in a Lambda"] as const)("with deadlines %s", (pace) => {
    it("may create the table, takes variables as values, and is not run by check", async () => {
      const to = await databaseWith(engine, LOG);
      const before = ["CREATE TABLE t (id int PRIMARY KEY);", "INSERT INTO log VALUES (${who}, 0) -- noted"];
      const after = [
        noting("seen"),
        "SELECT 1",
        `CREATE INDEX ${engine === "postgres" ? "CONCURRENTLY" : ""} by_id ON t (id)`,
      ];
      const job = fromCsv("id\n1\n2\n", to, { create: "never", before, after }, { variables: { who: "o'k\\'); --" } });
      const checked = await checkJob(job);
      expect(checked.status).toBe("ready");
      expect(new Set(checked.statements.map(({ phase }) => phase))).toContain("before");
      expect([await to.tables(), await linesOf(to, "log")]).toEqual([["log"], []]);

      expectCounts((await runDirty(job, pace)).report, 2);
      expect([await to.tables(), await linesOf(to, "log")]).toEqual([
        ["log", "t"],
        ["o'k\\'); --,0", "seen,2"],
      ]);
      await expect(to.query("CREATE INDEX by_id ON t (id)")).rejects.toThrow(/by_id/);
    });

    it("leaves a defined state at each failure, and repeats nothing on resume", async () => {
      const to = await databaseWith(engine, `${LOG} CREATE TABLE t (id int)`);
      const rig = new Rig();
      rig.deadline = deadlines[pace];
      const before = [noting("before"), "DELETE FROM first"];
      const ref = await rig.start(
        fromCsv("id\n1\n", to, { before, after: [noting("after"), "DELETE FROM second", apart] }),
      );
      const state = async () => [await linesOf(to), await linesOf(to, "log")];

      expect((await rig.finish(ref)).error).toMatch(/^destination\.before\[1\] failed: .*first.*No row was loaded/);
      expect(await state()).toEqual([[], []]);
      await to.query("CREATE TABLE first (id int)");
      expect((await rig.resume(ref)).error).toMatch(/^destination\.after\[1\] failed: .*Nothing was published/);
      expect(await state()).toEqual([[], ["before,0"]]);
      await to.query("CREATE TABLE second (id int)");
      const error = expect.stringMatching(/^destination\.after\[2\] failed: .*The rows are published/);
      expect(await rig.resume(ref)).toMatchObject({ status: "failed", rowsWritten: 1, error });
      await to.query("CREATE TABLE later (id int)");
      expectCounts(await rig.resume(ref), 1);
      expect(await state()).toEqual([["1"], ["after,1", "before,0"]]);
      expect(await to.tables()).toEqual(["first", "later", "log", "second", "t"]);
    });
  });

  it("runs once across a redo and a late twin, and sees a new table under its name", async () => {
    const target = await tableTarget(engine, "new table");
    await target.place.query(LOG);
    const options = { ...target.options, before: noting("before", "log"), after: noting("after", "items") };
    const { from, rig, ref } = await startedRun({ ...target, options });
    const twin = await frozenAt(/^query SELECT.*_before/s, () => rig.advance(ref));
    await rig.moveFirst(ref);
    await loseSnapshots(from);

    expect((await rig.finish(ref)).notes).toContainEqual(expect.stringContaining("started again"));
    await twin();
    expect(await linesOf(target.place, "log")).toEqual([`after,${ITEM_COUNT}`, "before,0"]);
    expect(await target.leftovers()).toEqual(["log"]);
  });

  it("does not repeat a statement whose outcome is unknown", async () => {
    const to = await databaseWith(engine, "CREATE TABLE later (id int)");
    const rig = new Rig();
    const ref = await rig.start(fromCsv("id\n1\n", to, { before: apart }));
    const cut = await frozenAt(/^execute INSERT .*'before 0 0',/, () => rig.advance(ref));
    await to.query("DROP TABLE later");
    await endSessions(to);
    await cut();

    expect((await rig.finish(ref)).error).toMatch(/may or may not have taken effect/);
    expectCounts(await rig.resume(ref), 1);
  });

  it("is refused before any of it runs when it controls a transaction, or the source is missing", async () => {
    const to = await databaseWith(engine, LOG);
    const job = fromCsv("id\n1\n", to, { before: noting("before", "log"), after: "/* now */ COMMIT" });
    expect(await failureOf(job)).toMatch(/^destination\.after controls a transaction/);
    const unread = { source: { link: to.url, table: "absent" }, destination: { ...job.destination, after: undefined } };
    expect(await failureOf(unread)).toMatch(/absent/);
    expect([await to.tables(), await linesOf(to, "log")]).toEqual([["log"], []]);
  });
});

async function endSessions(database: Awaited<ReturnType<typeof databaseWith>>): Promise<void> {
  if (database.engine === "postgres") {
    await database.query(
      "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'ferryline'",
    );
    return;
  }
  const others = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()";
  for (const [id] of await database.query(others)) await database.query(`KILL ${id}`);
}
