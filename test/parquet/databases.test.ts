import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { databaseWith, rowsIn } from "../support/databases.ts";
import { pyarrow, readWithPyarrow } from "../support/pyarrow.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { createBucket, tempFolder, type Database } from "../testbed/index.ts";

const exporting = (from: Database, path: string, more: object = {}, format = "parquet") => ({
  source: { link: from.url, table: "t" },
  destination: { link: `file://${path}`, format },
  ...more,
});
const loading = (path: string, to: Database, more: object = {}) => ({
  source: { link: `file://${path}` },
  destination: { link: to.url, table: "back" },
  ...more,
});

function declarations(database: Database, table: string) {
  return database.query(
    database.engine === "postgres"
      ? `SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute WHERE attrelid = '${table}'::regclass AND attnum > 0 ORDER BY attnum`
      : `SELECT column_name, column_type, is_nullable FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = '${table}' ORDER BY ordinal_position`,
  );
}

const POSTGRES = String.raw`
  CREATE TABLE t (id int PRIMARY KEY, s text, c char(3), b bytea, j jsonb, k json, u uuid, f float8, r real, small smallint, big bigint,
    money numeric(12,2), wide numeric(38,10), coarse numeric(3,-2), ok boolean, d date, at timestamp(6), z timestamptz(3));
  INSERT INTO t (id, s, j, f) VALUES (1, NULL, '{"k":9007199254740993}', 'NaN'), (2, '', 'null', 'Infinity'), (3, 'NULL', NULL, '-Infinity'),
    (4, '\N', '"12"', 0.30000000000000004), (5, ' ', '{"k":0.12345678901234567890123}', '-0'), (6, '00420', '[]', 5e-324);
  INSERT INTO t (id, b) SELECT 7, decode(string_agg(lpad(to_hex(g), 2, '0'), '' ORDER BY g), 'hex') FROM generate_series(0, 255) g;
  INSERT INTO t (id, b) VALUES (8, ''), (9, convert_to(repeat('x', 3000000), 'UTF8'));
  INSERT INTO t (id, c, k, u, r, small, big, money, wide, coarse, ok, d, at, z) VALUES
    (10, 'a', '{"a": 1, "a": 2}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 7.038531e-26, -32768, -9223372036854775808, -0.01,
      -9999999999999999999999999999.9999999999, -99900, false, '0044-03-15 BC', '1969-12-31 23:59:59.000001', '0001-01-01 00:00:00+00 BC'),
    (11, 'é漢字', '1', NULL, 0.1, 32767, 9223372036854775807, 9999999999.99, 0.0000000001, 0, true, '9999-12-31', '2021-12-31 23:59:59.999999', '2500-06-01 12:00:00.001+05');
  INSERT INTO t (id, money, wide, at) SELECT g, hashint4(g) / 100.0, hashint8(g) * 10.0 ^ (g % 25 - 10), timestamp '2000-01-01' + hashint4(g) * interval '9.123457 s'
    FROM generate_series(100, 600) g;`;

const PRINTED = `
  ALTER TABLE t ADD n numeric, ADD list int[], ADD span interval, ADD clock time(2), ADD mask bit(3), ADD net inet;
  UPDATE t SET n = (ARRAY[1.5, 0.142857142857142857142857142857142857142857, 1e-25, 1e40, 'NaN'])[id] WHERE id < 6;
  UPDATE t SET list = '{1,NULL}', span = '1 year 2 days 0.5 s', clock = '24:00', mask = '101', net = '10.0.0.0/8' WHERE id = 1;`;

test.each([
  ["in binary", "parquet", POSTGRES],
  ["as text", "parquet", POSTGRES + PRINTED],
  ["in binary", "orc", POSTGRES],
  ["as text", "orc", POSTGRES + PRINTED],
])("a PostgreSQL table that is read %s comes back from %s with its values and types", async (_, format, sql) => {
  const database = await databaseWith("postgres", sql);
  const folder = `${tempFolder()}/`;
  await succeeds(exporting(database, folder, {}, format));
  await succeeds(loading(folder, database));
  expect(await rowsIn(database, "back")).toEqual(await rowsIn(database));
  expect(await declarations(database, "back")).toEqual(await declarations(database, "t"));
});

test.each(["parquet", "orc"])("a MySQL table comes back from %s, and goes on into PostgreSQL", async (format) => {
  const database = await databaseWith(
    "mysql",
    `CREATE TABLE t (id int NOT NULL, at datetime(6), big bigint unsigned, tiny tinyint unsigned, y year, e enum('a','b'), span time(1),
      wide decimal(65,30), f float, v varbinary(4), m mediumtext);
    INSERT INTO t VALUES (1, '2021-12-31 23:59:59.999999', 18446744073709551615, 255, 0, 'b', '-838:59:59', 1e-30, 1.17549435e-38, 0x00ff, '😀'),
      (2, '1969-12-31 23:59:59.000001', 0, 0, 2155, NULL, '00:00:00.1', -1, 16777216, '', '')`,
  );
  const path = join(tempFolder(), `t.${format}`);
  await succeeds(exporting(database, path, {}, format));
  await succeeds(loading(path, database));
  expect(await rowsIn(database, "back")).toEqual(await rowsIn(database));
  expect(await declarations(database, "back")).toEqual(await declarations(database, "t"));

  const postgres = await databaseWith("postgres");
  await succeeds(loading(path, postgres));
  expect(await postgres.query("SELECT at::text, big::text FROM back ORDER BY id")).toEqual([
    ["2021-12-31 23:59:59.999999", "18446744073709551615"],
    ["1969-12-31 23:59:59.000001", "0"],
  ]);
});

test("a value that Parquet cannot hold makes its row dirty, with a mapping or without", async () => {
  const database = await databaseWith(
    "postgres",
    `CREATE TABLE t (id int, s text, d date, at timestamp, n numeric(5,2));
    INSERT INTO t VALUES (1, ' a ', '2024-02-29', '2024-02-29', 1), (2, '', 'infinity', NULL, NULL), (3, '', NULL, '-infinity', NULL),
      (4, '', NULL, NULL, 'NaN'), (5, '', NULL, '294276-01-01', NULL)`,
  );
  const [plain, mapped] = ["plain", "mapped"].map((name) => join(tempFolder(), `${name}.parquet`)) as [string, string];
  expect(await failureOf(exporting(database, plain))).toMatch(/"infinity" is no day of the calendar/);
  const dirty = { limit: 4 };
  expect(await succeeds(exporting(database, plain, { dirty }))).toMatchObject({
    rowsRead: 5,
    rowsWritten: 1,
    rowsDirty: 4,
  });
  await database.query("DELETE FROM t WHERE id > 1");
  await succeeds(
    exporting(database, mapped, {
      mapping: {
        fields: [
          { from: "s", convert: ["trim"] },
          { value: "x", to: "x" },
        ],
      },
    }),
  );
  expect((await readWithPyarrow("parquet", plain, mapped)).map(({ rows }) => rows)).toEqual([
    [["1", " a ", "2024-02-29", "2024-02-29 00:00:00.000000", "1.00"]],
    [["1", "a", "2024-02-29", "2024-02-29 00:00:00.000000", "1.00", "x"]],
  ]);
});

test.each(["postgres", "mysql"] as const)("nanoseconds are never rounded on their way into %s", async (engine) => {
  const path = join(tempFolder(), "t.parquet");
  await pyarrow(
    `pq.write_table(pa.table({"t": pa.array([1000, 1001], pa.timestamp("ns")), "l": [[1], None]}), args)`,
    path,
  );
  const database = await databaseWith(engine);
  expect(await failureOf(loading(path, database))).toMatch(/(row|line) 2\b.*would be rounded/s);
  await succeeds(loading(path, database, { dirty: { limit: 1 } }));
  expect(await rowsIn(database, "back")).toEqual([["1970-01-01 00:00:00.000001", "[1]"]]);
});

test("one file in a bucket is loaded by its row groups", async () => {
  const database = await databaseWith(
    "postgres",
    "CREATE TABLE t AS SELECT g AS id, md5(g::text) AS s FROM generate_series(1, 30000) g",
  );
  const { name, endpoint } = await createBucket();
  const links = { lake: { url: `s3://${name}`, endpoint } };
  const file = { link: "lake", path: "t.parquet" };
  await succeeds({
    links,
    source: { link: database.url, table: "t" },
    destination: { ...file, parquet: { rowGroupSize: "200KB" } },
  });
  const report = await succeeds({
    links,
    source: file,
    destination: { link: database.url, table: "back" },
    splitSize: "300KB",
  });
  expect(report.splits.total).toBeGreaterThan(2);
  expect(await rowsIn(database, "back")).toEqual(await rowsIn(database));
});

test("CSV gets types on its way into Parquet, and loses nothing", async () => {
  const folder = tempFolder();
  writeFileSync(join(folder, "a.csv"), "id,zip,day\n1,00420,2024-02-29\n");
  await succeeds({ source: { link: `${folder}/a.csv` }, destination: { link: `${folder}/a.parquet` } });
  const [table] = await readWithPyarrow("parquet", `${folder}/a.parquet`);
  expect(table).toMatchObject({
    types: [expect.stringMatching(/^int/), "string", "date32[day]"],
    rows: [["1", "00420", "2024-02-29"]],
  });
});
