import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { databaseWith, rowsIn } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { tempFolder } from "../testbed/index.ts";
import { loading, manyLines } from "./loading.ts";

test.each([
  ["a.csv", "1 AS a, 'x' AS b UNION ALL SELECT NULL, NULL UNION ALL SELECT NULL, NULL", "a int, b text"],
  ["a.tsv.gz", "1 AS a, 'x' AS b UNION ALL SELECT NULL, NULL UNION ALL SELECT NULL, NULL", "a int, b text"],
  ["a.csv", "1 AS a UNION ALL SELECT NULL UNION ALL SELECT NULL", "a int"],
])("%s keeps its last rows of NULLs (%#)", async (name, rows, columns) => {
  const database = await databaseWith("postgres", `CREATE TABLE t (${columns})`);
  const link = join(tempFolder(), name);
  await succeeds({ source: { link: database.url, query: `SELECT ${rows}` }, destination: { link } });
  await succeeds({ source: { link }, destination: { link: database.url, table: "t" } });
  expect(await database.query("SELECT count(*), count(a) FROM t")).toEqual([["3", "1"]]);
});

test("JSON with no record adds nothing to a table, and does not pass for having cleared it", async () => {
  const to = await databaseWith("postgres", "CREATE TABLE t (id int); INSERT INTO t VALUES (1)");
  expect((await succeeds(loading({ "a.json": "[]" }, to))).rowsWritten).toBe(0);
  expect(await failureOf(loading({ "a.json": "[]" }, to, {}, { clear: "all" }))).toContain("no record with a key");
  expect(await rowsIn(to)).toEqual([["1"]]);
});

test("an empty CSV file adds no rows, alone or among others", async () => {
  const to = await databaseWith("postgres", "CREATE TABLE t (id int, s text)");
  await succeeds(loading({ "a.csv.gz": gzipSync("") }, to));
  await succeeds(loading({ "a.csv.gz": gzipSync(""), "b.csv": "id,s\n1,x\n" }, to));
  await succeeds(loading({ "a.csv": "id,s\n2,y\n", "b.csv.gz": gzipSync("") }, to));
  expect((await rowsIn(to)).flat()).toEqual(["1", "x", "2", "y"]);
});

test("a run that a late key gets refused leaves no work table", async () => {
  const to = await databaseWith("postgres", "CREATE TABLE t (id int)");
  const file = `${manyLines((id) => `{"id":${id}}`)}{"late":1}\n`;
  expect(await failureOf(loading({ "a.jsonl": file }, to))).toContain("The column late");
  expect(await to.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).toEqual([["t"]]);
});

test.each(['""', '"a\\u0000b"'])("the key %s can name no new column", async (key) => {
  const job = loading({ "a.jsonl": `{${key}:1}\n` }, await databaseWith("postgres"));
  expect(await failureOf(job)).toContain(`has a column named ${key}`);
});

test("two-digit years are read from the job's first year on", async () => {
  const to = await databaseWith("postgres");
  const csv = { dateFormats: { day: "M/d/yy" }, firstYear: 1950 };
  await succeeds(loading({ "a.csv": "id,day\n1,1/2/49\n2,12/31/50\n3,2/29/00\n" }, to, { csv }));
  expect((await rowsIn(to)).map(([, day]) => day)).toEqual(["2049-01-02", "1950-12-31", "2000-02-29"]);
});

test("an ORC file with no extension is named as one", async () => {
  const job = loading({ "000000_0": "ORC\x0a\x06\x00\x00" }, await databaseWith("postgres"));
  expect(await failureOf(job)).toContain("Set source.format: orc");
});

test("a blank last line in a file of one column is named in the report", async () => {
  const [path, to] = [join(tempFolder(), "t.csv"), await databaseWith("postgres")];
  writeFileSync(path, "id\n1\n2\n\n");
  const report = await succeeds({ source: { link: path }, destination: { link: to.url } });
  expect(report.notes.join()).toMatch(/ends in a blank line.*csv.blankRows: skip/);
});
