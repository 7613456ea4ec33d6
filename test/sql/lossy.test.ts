import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkJob } from "../check/checking.ts";
import { between, databaseWith, ENGINES, present, rowsIn } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { tempFolder } from "../testbed/index.ts";

const lossNotes = ({ notes }: { notes: string[] }) => notes.filter((note) => note.startsWith("lossy."));
const ZERO_DATES = `SET sql_mode = '';
  CREATE TABLE t (id int PRIMARY KEY, d datetime NOT NULL DEFAULT '0000-00-00 00:00:00', early date, at timestamp NULL);
  INSERT INTO t VALUES (1, '2019-06-01 08:00:00', '0001-01-01', 0), (2, 0, '0042-07-19', NULL), (3, '2019-00-15', 0, 0)`;

describe.each(present("mysql", "mariadb"))("zero dates of %s", (engine) => {
  test("are dirty in PostgreSQL, and with the option NULL, unless only partly zero", async () => {
    const [from, to] = await Promise.all([databaseWith(engine, ZERO_DATES), databaseWith("postgres")]);
    const job = { ...between(from, to), dirty: { limit: 3 } };
    expect(await succeeds({ ...job, destination: { link: to.url, table: "plain" } })).toMatchObject({ rowsDirty: 3 });

    const report = await succeeds({ ...job, lossy: { zeroDatesToNull: true } });
    expect(await rowsIn(to)).toEqual([
      ["1", "2019-06-01 08:00:00", "0001-01-01", null],
      ["2", null, "0042-07-19", null],
    ]);
    expect(report.rowsDirty).toBe(1);
    expect(lossNotes(report)).toContain("lossy.zeroDatesToNull is in force for d, early, at of t.");
  });

  test("stay dirty where the column is NOT NULL", async () => {
    const from = await databaseWith(engine, ZERO_DATES);
    const to = await databaseWith(
      "postgres",
      "CREATE TABLE t (id int, d timestamp NOT NULL, early date, at timestamptz)",
    );
    const job = { ...between(from, to, { where: "id = 2" }), lossy: { zeroDatesToNull: true } };
    expect(await failureOf(job)).toMatch(/column d\b.*would become NULL, and the column is NOT NULL/);
  });
});

test.each(ENGINES)(
  "%s gets values rounded as it would round them, cut between characters, and counted",
  async (engine) => {
    const from = await databaseWith(
      "postgres",
      `CREATE TABLE t (id int, n numeric, f float8, at timestamp, s text, b bytea);
     INSERT INTO t VALUES (1, 1.235, 0.30000000000000004, '2021-12-31 23:59:59.999999', 'é🚚🚚', '\\x010203'),
       (2, -0.004, 0.5, '2021-01-01 00:00:00.4', 'ab', '\\x01'), (3, 999.995, 0.1234567891, NULL, 'long', NULL)`,
    );
    const [real, moment, bytes] =
      engine === "postgres" ? ["real", "timestamp(0)", "bytea"] : ["float", "datetime", "varbinary(2)"];
    const to = await databaseWith(
      engine,
      `CREATE TABLE t (id int, n decimal(5,2), f ${real}, at ${moment}, s varchar(2), b ${bytes})`,
    );
    const report = await succeeds({
      ...between(from, to),
      lossy: { round: true, truncate: true },
      dirty: { limit: 1 },
    });
    expect(await rowsIn(to)).toEqual([
      ["1", "1.24", "0.3", "2022-01-01 00:00:00", "é🚚", engine === "postgres" ? "010203" : "0102"],
      ["2", "0.00", "0.5", "2021-01-01 00:00:00", "ab", "01"],
    ]);
    expect(lossNotes(report).slice(-2)).toEqual([
      "lossy.round changed 5 values.",
      engine === "postgres" ? "lossy.truncate changed 1 value." : "lossy.truncate changed 2 values.",
    ]);
  },
);

test("a choice holds only for the columns that it names, and check says what it does", async () => {
  const from = await databaseWith("postgres", "CREATE TABLE t AS SELECT 1.239 AS a, 1.239 AS b");
  const to = await databaseWith("postgres", "CREATE TABLE t (a numeric(5,2), b numeric(5,2))");
  const job = (...round: string[]) => ({ ...between(from, to), lossy: { round } });
  expect(await failureOf(job("a"))).toMatch(/column b\b/);
  expect(await failureOf(job("u.a"))).toMatch(/lossy.round names u.a, which is no column/);
  expect((await checkJob(job("a"))).tables[0]!.columns).toMatchObject([
    { narrowings: ["more than 3 digits before the point"], changes: ["rounded: more than 2 decimal places"] },
    { narrowings: ["more than 3 digits before the point", "more than 2 decimal places"] },
  ]);
  await succeeds(job("A", "t.b"));
  expect(await rowsIn(to)).toEqual([["1.24", "1.24"]]);
});

test("NUL is taken out of text and JSON, also from a file that would pass straight through", async () => {
  const from = await databaseWith(
    "mysql",
    String.raw`CREATE TABLE t (s text, j json); INSERT INTO t VALUES (X'610062', '["a\\u0000b", "\\\\u0000"]')`,
  );
  const to = await databaseWith("postgres", "CREATE TABLE f (id text, s text)");
  const lossy = { stripNul: true };
  await succeeds({ ...between(from, to), lossy });
  expect(await rowsIn(to)).toEqual([["ab", String.raw`["ab", "\\u0000"]`]]);

  const folder = tempFolder();
  writeFileSync(join(folder, "f.csv"), "id,s\n1,a\0b\n");
  const report = await succeeds({
    source: { link: `file://${folder}`, path: "f.csv" },
    destination: { link: to.url },
    lossy,
  });
  expect(await rowsIn(to, "f")).toEqual([["1", "ab"]]);
  expect(lossNotes(report)).toContain("lossy.stripNul changed 1 value.");
});

test("zero dates go out to a file as NULL, and come in from a file as NULL", async () => {
  const [from, to] = await Promise.all([
    databaseWith("mysql", ZERO_DATES),
    databaseWith("postgres", "CREATE TABLE t (id int, d timestamp, early date, at timestamptz)"),
  ]);
  const file = (path: string) => ({ link: `file://${folder}`, path });
  const folder = tempFolder();
  const source = { link: from.url, table: "t", where: "id = 2" };
  const lossy = { zeroDatesToNull: true };
  await succeeds({ source, destination: file("nulled.csv"), lossy });
  await succeeds({ source, destination: file("kept.csv") });
  await succeeds({ source: file("nulled.csv"), destination: { link: to.url, table: "t" } });
  await succeeds({ source: file("kept.csv"), destination: { link: to.url, table: "t" }, lossy });
  expect(await rowsIn(to)).toEqual([0, 1].map(() => ["2", null, "0042-07-19", null]));
});

test("a mapped column is cut where the others would stay in PostgreSQL's binary form", async () => {
  const from = await databaseWith("postgres", "CREATE TABLE t AS SELECT 0 AS id, ' abc' AS s");
  const to = await databaseWith("postgres", "CREATE TABLE t (id int, s varchar(2))");
  const mapping = { fields: [{ from: "s", to: "s", convert: ["trim"] }] };
  await succeeds({ ...between(from, to), mapping, lossy: { truncate: true, stripNul: true } });
  expect(await rowsIn(to)).toEqual([["0", "ab"]]);
});
