import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { databaseWith, rowsIn } from "../support/databases.ts";
import { runJob, succeeds } from "../support/run-job.ts";
import { tempFolder } from "../testbed/index.ts";
import { filesBelow } from "./support.ts";

const TWO_TABLES = `CREATE TABLE a AS SELECT 1 AS id, 'x' AS s; CREATE TABLE "_b/.." AS SELECT 2 AS id, 'y' AS s`;

async function exporter(sql: string, source: object = { table: "t" }) {
  const database = await databaseWith("postgres", sql);
  const folder = tempFolder();
  const job = (destination: object, more: object = {}) => ({
    source: { link: database.url, ...source },
    destination: { link: `file://${folder}/`, ...destination },
    ...more,
  });
  return { database, folder, job };
}

async function refusalOf(job: object): Promise<string | null> {
  return runJob(job).then(
    ({ error }) => error,
    (error) => error.message,
  );
}

test.each([
  [{ path: "${tableName}.csv" }, ["_b%2F.%2E.csv", "a.csv"]],
  [
    { path: "v${version}/${tableName}/all/" },
    ["vVERSION/_b%2F.%2E/all/%5Fb%2F.%2E-RUN-00000.csv", "vVERSION/a/all/a-RUN-00001.csv"],
  ],
  [{ folderPerTable: false, fileName: "${region}#${tableName}" }, ["eu#_b%2F.%2E-RUN-00000.csv", "eu#a-RUN-00001.csv"]],
  [{ fileName: "part", rename: { prefix: "raw_" } }, ["raw__b%2F.%2E/part-RUN-00000.csv", "raw_a/part-RUN-00001.csv"]],
])("names and folders follow %j", async (options, paths) => {
  const { folder, job } = await exporter(TWO_TABLES, { tables: ["*"] });
  await succeeds(job(options, { variables: { region: "eu" } }));
  expect(Object.keys(filesBelow(folder))).toEqual(paths.map((path) => path.replace("VERSION", manifest.version)));
});

test("a link may name the table, and the marker and records lie beside the tables", async () => {
  const { folder, job } = await exporter(TWO_TABLES, { tables: ["a"] });
  await succeeds(job({ link: `${folder}/\${tableName}/`, successMarker: "_SUCCESS", md5Records: { path: "audit/" } }));
  expect(Object.keys(filesBelow(folder))).toEqual(["_SUCCESS", "a/a-RUN-00000.csv", "audit/RUN.md5.jsonl"]);
});

test.each([
  [{ path: "a.csv", fileSize: "1MB" }, /fileSize is for a folder/],
  [{ fileName: "../up" }, /fileName must be a name with no folder/],
  [{ fileName: "x".repeat(250) }, /more than 255 bytes/],
  [{ fileName: "same", folderPerTable: false }, /fileName is the same for all the tables/],
  [{ partitionBy: "ss" }, /partitionBy names "ss", which is no column/],
  [{ partitionBy: ["id", "s"] }, /with no column/],
  [{ valueFiles: { columns: "photo" } }, /"photo", which is no column/],
  [{ valueFiles: { extension: "/../x" } }, /must be a file's extension/],
  [{ format: "parquet", glue: { database: "lake" } }, /glue is for Parquet or ORC in a bucket/],
])("%j is refused before anything is written", async (options, cause) => {
  const { folder, job } = await exporter(TWO_TABLES, { tables: ["*"] });
  expect(await refusalOf(job(options))).toMatch(cause);
  expect(readdirSync(folder)).toEqual([]);
});

const MANY = "CREATE TABLE t AS SELECT g AS id, md5(g::text) AS s FROM generate_series(1, 20000) g";

test.each([
  ["csv", 1],
  ["parquet", 1.25],
])("%s parts roll over at their size, each whole", async (format, overshoot) => {
  const { database, folder, job } = await exporter(MANY);
  await succeeds(job({ format, fileSize: 100_000 }));
  const sizes = Object.values(filesBelow(folder)).map(({ length }) => length);
  expect(sizes.length).toBeGreaterThan(6);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(100_000 * overshoot);
  expect(sizes.filter((size) => size < 90_000).length).toBeLessThanOrEqual(1);
  await succeeds({ source: { link: `file://${folder}/` }, destination: { link: database.url, table: "back" } });
  expect(await rowsIn(database, "back")).toEqual(await rowsIn(database));
});

test("a row longer than the size gets a part of its own", async () => {
  const { folder, job } = await exporter("CREATE TABLE t AS SELECT unnest(ARRAY['a', repeat('b', 20), 'c']) AS s");
  await succeeds(job({ fileSize: 10 }));
  expect(Object.values(filesBelow(folder))).toEqual(["s\na\n", `s\n${"b".repeat(20)}\n`, "s\nc\n"]);
});

const PHOTOS = String.raw`CREATE TABLE t (id int, photo bytea, note text); INSERT INTO t VALUES (1, '\x00ff', 'a,b'), (2, '', NULL), (3, NULL, '')`;

test("values become files, whose paths take their place", async () => {
  const { folder, job } = await exporter(PHOTOS);
  expect(await succeeds(job({ valueFiles: { extension: "jpg" } }))).toMatchObject({ rowsWritten: 3, filesWritten: 3 });
  const values = "_values/csv/t-RUN-00000";
  expect(filesBelow(folder)).toEqual({
    ".t.nested": "",
    [`${values}_1.jpg`]: "\x00\xff",
    [`${values}_2.jpg`]: "",
    "t-RUN-00000.csv": `id,photo,note\n1,${values}_1.jpg,"a,b"\n2,${values}_2.jpg,\n3,,""\n`,
  });
});

test("whatever the layout, abandon refuses, append adds, and replace removes only this export's files", async () => {
  const { folder, job } = await exporter(PHOTOS);
  const nested = { partitionBy: "id", valueFiles: { columns: "note", extension: ".txt" } };
  const count = () =>
    readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).length;
  await succeeds(job(nested));
  expect(count()).toBe(6);
  expect(await refusalOf(job(nested))).toMatch(/already holds an export of t/);
  expect(await refusalOf(job({}))).toMatch(/already holds an export of t/);
  await succeeds(job({ ...nested, duplicates: "append" }));
  expect(count()).toBe(11);

  await succeeds(job({ ...nested, format: "parquet" }));
  await succeeds(job({ fileName: "t-2" }));
  writeFileSync(join(folder, "id=1/t-mine.csv"), "");
  const others = Object.keys(filesBelow(folder)).filter((path) => /parquet|t-2|mine|nested/.test(path));
  await succeeds(job({ duplicates: "replace" }));
  expect(Object.keys(filesBelow(folder)).sort()).toEqual([...others, "t-RUN-00000.csv"].sort());
  expect(count()).toBe(9);
});
