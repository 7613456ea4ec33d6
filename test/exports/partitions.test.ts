import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Partitioner } from "../../lib/connectors/files/export/partitioner.ts";
import { partitionName, partitionsIn } from "../../lib/connectors/files/hive.ts";
import type { Batch, Reject } from "../../lib/contracts/rows.ts";
import { batchOf, rejectOf } from "../../lib/rows/batch.ts";
import { rowsOf, type Row } from "../files/harness.ts";
import { databaseWith, insertRows, rowsIn, sorted } from "../support/databases.ts";
import { pyarrow } from "../support/pyarrow.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { createBucket, tempFolder } from "../testbed/index.ts";
import { loaded, MATCH } from "../verify/support.ts";
import { filesBelow } from "./support.ts";

const VALUES = [
  null,
  "..",
  "../../up",
  "/etc",
  "a=b/c",
  "100%",
  "%2F",
  "é 漢",
  "x\ny",
  "back\\slash",
  " ",
  "NULL",
  "a+b",
];

test("any value makes one folder's name, and reads back", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary", minLength: 1 }),
    fc.string({ unit: fc.constantFrom(..."./\\%=2F "), minLength: 1 }),
  );
  const property = fc.property(text, fc.option(text), (key, value) => {
    const name = partitionName(key, value) as string;
    expect(name).toMatch(/^[^./\\][^/\\]*[^./\\ ]$/);
    expect([...partitionsIn(`${name}/a=b.csv`)]).toEqual([[key, value]]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(["csv", "json", "parquet", "orc"])(
  "%s goes out into folders and comes back, through a bucket too",
  async (format) => {
    const database = await databaseWith("postgres", "CREATE TABLE t (id int, day date, kind text)");
    await insertRows(
      database,
      "t",
      VALUES.flatMap((kind, id) => [
        [`${id}`, "2024-02-29", kind],
        [`${id}`, null, kind],
      ]),
    );
    const { name, endpoint } = await createBucket();
    const folder = tempFolder();
    const links = { bucket: { url: `s3://${name}/t/`, endpoint }, local: `file://${folder}/t/` };
    for (const link of ["bucket", "local"]) {
      const destination = { link, format, partitionBy: ["day", "kind"] };
      expect(await succeeds({ links, source: { link: database.url, table: "t" }, destination })).toMatchObject({
        filesWritten: 26,
      });
      await succeeds({ links, source: { link }, destination: { link: database.url, table: link } });
      expect(await rowsIn(database, link)).toEqual(await rowsIn(database));
    }
    expect(readdirSync(folder)).toEqual(["t"]);
    expect(Object.keys(filesBelow(folder))).toContainEqual(
      expect.stringMatching(/^t\/day=2024-02-29\/kind=\.\.%2F\.\.%2Fup\/t-RUN/),
    );
    if (format !== "parquet") return;

    expect(await database.query("SELECT DISTINCT pg_typeof(day)::text FROM local")).toEqual([["date"]]);
    const script = `
import pyarrow.dataset as ds
answer(described(ds.dataset(args, partitioning="hive").to_table())["rows"])`;
    expect(sorted(await pyarrow(script, `${folder}/t`))).toEqual(await rowsIn(database));
  },
);

test("folders that others wrote give columns, unless the file has them", async () => {
  const folder = tempFolder();
  const files = {
    "year=2024/city=S%C3%A3o%20Paulo/a.csv": "id,year\n1,inner\n",
    "year=2025/plain/city=50%/a.csv": "id\n2\n",
    "year=__HIVE_DEFAULT_PARTITION__/city=/a=b.csv": "id\n3\n",
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, "top=1", path)), { recursive: true });
    writeFileSync(join(folder, "top=1", path), text);
  }
  const database = await databaseWith("postgres");
  await succeeds({ source: { link: `file://${folder}/top=1/` }, destination: { link: database.url, table: "t" } });
  expect(await rowsIn(database)).toEqual([
    ["1", "inner", "São Paulo"],
    ["2", "2025", "50%"],
    ["3", null, ""],
  ]);
});

test("a value that no folder can have makes its row dirty, and a failed export leaves nothing", async () => {
  const database = await databaseWith(
    "postgres",
    `CREATE TABLE t (kind text, day date);
    INSERT INTO t VALUES ('a', NULL), ('b', 'infinity'), ('', NULL), ('__HIVE_DEFAULT_PARTITION__', NULL), (repeat('x', 300), NULL)`,
  );
  const folder = tempFolder();
  const job = {
    source: { link: database.url, table: "t" },
    destination: { link: `file://${folder}/`, format: "parquet", partitionBy: "kind" },
  };
  expect(await failureOf({ ...job, dirty: { limit: 3 } })).toMatch(/dirty/);
  expect(filesBelow(folder)).toEqual({});
  expect(await succeeds({ ...job, dirty: { limit: 4 } })).toMatchObject({
    rowsWritten: 1,
    rowsDirty: 4,
    filesWritten: 1,
  });
});

function partitioning(
  keyOf: (row: number) => number,
  rowCount: number,
  onRows: (folder: string, batch: Batch) => unknown = () => {},
) {
  const seen = { files: 0, open: 0, mostOpen: 0, mostHeld: 0, rejects: [] as Reject[], rows: [] as Row[] };
  let given = 0;
  async function* input() {
    for (; given < rowCount; given += 100) {
      seen.mostHeld = Math.max(seen.mostHeld, given - seen.rows.length);
      seen.mostOpen = Math.max(seen.mostOpen, seen.open);
      yield batchOf(
        Array.from({ length: 100 }, (_, row) => [`${keyOf(given + row)}`, `${given + row}`.padStart(92)]),
        2,
      );
    }
  }
  const done = new Partitioner({
    columns: ["k", "v"].map((name) => ({ name, type: { kind: "text" }, nullable: true })),
    keys: [0],
    bufferBytes: 100_000,
    openFiles: 4,
    reject: async (rejected) => void seen.rejects.push(rejected),
    async write(folder, rows, reject) {
      seen.files++;
      seen.open++;
      try {
        for await (const batch of rows as AsyncIterable<Batch>) {
          if (await onRows(folder, batch)) await reject(rejectOf(batch, 0, "no"));
          seen.rows.push(...rowsOf(batch).map(([value]) => [folder, value!.trim()]));
        }
      } finally {
        seen.open--;
      }
    },
  }).run(input());
  return { done, seen };
}

test.each([
  ["a few values get one file each", (row: number) => row % 3, 3],
  ["many values in order get hardly more", (row: number) => Math.floor(row / 100), 200],
  ["many mixed values get several", (row: number) => row % 50, 1500],
])("with little memory, %s", async (_, keyOf, mostFiles) => {
  const { done, seen } = partitioning(keyOf, 20_000);
  await done;
  expect(sorted(seen.rows)).toEqual(sorted(Array.from({ length: 20_000 }, (_, row) => [`k=${keyOf(row)}/`, `${row}`])));
  expect(seen.files).toBeLessThanOrEqual(mostFiles);
  expect(seen.mostOpen).toBeLessThanOrEqual(4);
  expect(seen.mostHeld).toBeLessThan(3000);
});

test("a row that a file rejects has its keys again", async () => {
  const { done, seen } = partitioning(
    (row) => row,
    100,
    (folder) => folder === "k=7/",
  );
  await done;
  expect(seen.rejects.map(({ row }) => row)).toEqual([["7", "7".padStart(92)]]);
});

test("one file's failure ends the others, and too many values are refused", async () => {
  const failing = partitioning(
    (row) => row % 3,
    20_000,
    (folder) => folder === "k=1/" && Promise.reject(new Error("disk full")),
  );
  await expect(failing.done).rejects.toThrow("disk full");
  expect(failing.seen.open).toBe(0);
  await expect(partitioning((row) => row, 10_100).done).rejects.toThrow(/over 10000 values of k/);
});

test.each(["csv", "parquet"])("a %s export in folders, with values as files, can be verified", async (format) => {
  const database = await databaseWith(
    "postgres",
    "CREATE TABLE t (id int PRIMARY KEY, day date, b bytea); INSERT INTO t VALUES (1, '2024-02-29', 'a'), (2, NULL, 'b')",
  );
  const destination = { link: `${tempFolder()}/`, format, partitionBy: "day", valueFiles: {} };
  const job = await loaded({ source: { link: database.url, table: "t" }, destination });
  expect(await job.table()).toMatchObject(MATCH);
  await database.query("UPDATE t SET day = '2025-01-01' WHERE id = 2");
  expect((await job.table()).differences).toMatchObject([{ key: { id: "2" }, columns: [{ name: "day" }] }]);
});
