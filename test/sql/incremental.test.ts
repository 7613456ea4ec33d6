import { describe, expect, test } from "vitest";
import { between, databaseWith, insertRows, numberedRows, rowsIn, SERVERS } from "../support/databases.ts";
import { failureOf, jobRunner, runJob } from "../support/run-job.ts";
import { tempFolder } from "../testbed/index.ts";

describe.each(SERVERS)("a cursor in %s", (engine) => {
  const isPostgres = engine === "postgres";
  const zoneless = isPostgres ? "timestamp" : "datetime(6)";
  const instant = isPostgres ? "timestamptz" : "timestamp(6) NULL";
  const ago = (minutes: number) => `now() - interval '${minutes}' minute`;

  async function setUp(type: string, cursor: unknown = "u", options: object = {}) {
    const [from, to] = await Promise.all([
      databaseWith(engine, `CREATE TABLE t (id int PRIMARY KEY, u ${type}, s text)`),
      databaseWith("postgres"),
    ]);
    const run = jobRunner();
    return {
      from,
      to,
      add: (id: number, u: string) => from.query(`INSERT INTO t VALUES (${id}, ${u}, 'new')`),
      ids: async () => (await to.query("SELECT id FROM t ORDER BY id")).map(Number),
      run: (more: object = {}) => run({ ...between(from, to, { cursor, ...more }), ...options }),
      async read(more: object = {}) {
        const report = await this.run(more);
        expect(report.error).toBeNull();
        return report.rowsRead;
      },
    };
  }

  test("loses and doubles nothing at the boundary, and reads nothing older", async () => {
    const job = await setUp(zoneless);
    const boundary = "'2024-01-01 00:00:00.000500'";
    await job.add(9, "'2024-01-01 00:00:00.000499'");
    for (const id of [1, 2]) await job.add(id, boundary);
    expect([await job.read(), await job.read()]).toEqual([3, 2]);
    await job.add(3, boundary);
    expect(await job.read()).toBe(3);
    await job.from.query("UPDATE t SET u = '2024-02-01', s = 'changed' WHERE id = 9");
    expect([await job.read(), await job.read()]).toEqual([4, 1]);
    expect(await job.to.query("SELECT id, s FROM t ORDER BY id")).toEqual([
      ["1", "new"],
      ["2", "new"],
      ["3", "new"],
      ["9", "changed"],
    ]);
  });

  test("a late commit, a date in the future and a NULL lose no row by default", async () => {
    const job = await setUp(instant);
    await job.add(1, ago(60));
    await job.add(2, ago(0));
    await job.add(3, ago(-100_000));
    await job.read();
    await job.add(4, ago(10));
    await job.add(5, "NULL");
    await job.read();
    expect(await job.ids()).toEqual([1, 2, 3, 4, 5]);
  });

  test.each([
    [zoneless, "2h", "'2024-01-01 12:00:00'", "'2024-01-01 10:00:00'", "'2024-01-01 09:59:59'"],
    ["date", "1d", "'2024-01-10'", "'2024-01-09'", "'2024-01-08'"],
    ["bigint", 10, "9007199254741003", "9007199254740993", "9007199254740992"],
  ])("lookBack on %s", async (type, lookBack, top, within, beyond) => {
    const job = await setUp(type, { column: "u", lookBack });
    await job.add(1, top);
    await job.read();
    await job.add(2, within);
    await job.add(3, beyond);
    await job.read();
    expect(await job.ids()).toEqual([1, 2]);
  });

  test("a counter's watermark waits for a transaction that is still open", async () => {
    const job = await setUp("int");
    const slow = await job.from.connect();
    await slow.query("BEGIN; INSERT INTO t VALUES (1, 1, 'slow')");
    await job.add(2, "2");
    expect((await job.run()).notes.join()).toMatch(/watermark of t stays/);
    await slow.query("COMMIT");
    expect([await job.read(), await job.read()]).toEqual([2, 1]);
    expect(await job.ids()).toEqual([1, 2]);
  });

  test("the watermark moves only on success, and belongs to one condition and one filled table", async () => {
    const job = await setUp("int");
    for (const id of [1, 2]) await job.add(id, String(id));
    await job.read({ where: "id <> 1" });
    expect(await job.read()).toBe(2);
    for (const id of [3, 4]) await job.add(id, String(id));
    await job.to.query("ALTER TABLE t ADD CONSTRAINT no3 CHECK (id <> 3)");
    expect((await job.run()).status).toBe("failed");
    await job.to.query("ALTER TABLE t DROP CONSTRAINT no3");
    expect([await job.read(), await job.read({ where: "id <> 1" })]).toEqual([3, 3]);

    await job.to.query("DELETE FROM t");
    expect([await job.read({ where: "id <> 1" }), await job.read()]).toEqual([3, 4]);
    await job.to.query("DROP TABLE t");
    expect([await job.read(), await job.read()]).toEqual([4, 1]);
  });

  test("a large increment is split", async () => {
    const job = await setUp("int", "u", { splitSize: "32KB" });
    await job.add(0, "0");
    await job.read();
    await insertRows(
      job.from,
      "t",
      numberedRows(2000, 100).map(([id, s]) => [id!, id!, s!]),
    );
    await job.from.query(isPostgres ? "ANALYZE t" : "ANALYZE TABLE t");
    expect((await job.run()).splits.total).toBeGreaterThan(3);
    expect(await rowsIn(job.to)).toEqual(await rowsIn(job.from));
  });
});

test("with many tables, those that lack the column are merged whole", async () => {
  const sql = `CREATE TABLE a (id int PRIMARY KEY, u int); CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE c (id int PRIMARY KEY);
    INSERT INTO a VALUES (1, 1), (2, 2); INSERT INTO b VALUES (1), (2); INSERT INTO c VALUES (1), (2)`;
  const [from, to] = await Promise.all([databaseWith("postgres", sql), databaseWith("mysql")]);
  const job = { ...between(from, to, { tables: ["*"], cursor: "u" }), perTable: { c: { cursor: "id" } } };
  const run = jobRunner();
  await run(job);
  expect(await run(job)).toMatchObject({
    error: null,
    rowsRead: 4,
    notes: expect.arrayContaining([expect.stringMatching(/^b has no cursor/)]),
  });
});

test("a cursor that could lose rows or leak a value is refused", async () => {
  const sql = "CREATE TABLE t (id int PRIMARY KEY, s text, u date); CREATE TABLE keyless (u int)";
  const [from, to] = await Promise.all([databaseWith("postgres", sql), databaseWith("postgres")]);
  const job = (cursor: unknown, destination = {}) => between(from, to, { cursor }, destination);
  await expect(runJob(job("id", { clear: "all" }))).rejects.toThrow(/Remove destination.clear/);
  await expect(runJob(job("id", { onConflict: "dirty" }))).rejects.toThrow(/Set destination.onConflict/);
  await expect(runJob(job("id", { link: `${tempFolder()}/` }))).rejects.toThrow(/Files cannot merge/);
  expect(await failureOf(job("s"))).toMatch(/has the type text/);
  expect(await failureOf(job("nope"))).toMatch(/none of its columns/);
  expect(await failureOf(job({ column: "u", lookBack: 5 }))).toMatch(/needs a unit/);
  expect(await failureOf({ ...job("u"), mapping: { fields: [{ from: "u", convert: ["mask"] }] } })).toMatch(
    /is masked/,
  );
  expect(await failureOf(between(from, to, { table: "keyless", cursor: "u" }))).toMatch(/key/);
  expect(await to.tables()).toEqual([]);
});
