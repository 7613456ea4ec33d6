import { describe, expect, test } from "vitest";
import { rowsIn, sorted } from "../support/databases.ts";
import { openSource, readAll, readPieces } from "../support/open-ends.ts";
import { collect } from "../files/harness.ts";
import { succeeds } from "../support/run-job.ts";
import { createDatabase } from "../testbed/index.ts";
import { hiveDatabase } from "./support.ts";

const COLUMNS = `id int, flag boolean, small smallint, big bigint, f real, d float8, n numeric(38,20), wide numeric, day date,
  at timestamp, instant timestamptz, s text, b bytea, u uuid, j jsonb, list int[], clock time`;

const ROWS = String.raw`
  (1, true, -32768, 9007199254740993, 0.1, 0.30000000000000004, 0.00000000000000000001, 1e40, '0001-01-01',
   '2022-03-13 02:30:00', '2022-11-06 06:30:00.000007+00', E'🚚\n\\N', '\x00ff', gen_random_uuid(), '{"k":9007199254740993}', '{1,NULL}', '24:00'),
  (2, false, 0, -9223372036854775808, 'NaN', '-Infinity', 0, 0.5, '9999-12-31', '0042-07-19 23:59:59.999999',
   '1969-12-31 23:59:58.000001+00', '', '', NULL, 'null', '{}', '00:00:01.5'),
  (3, NULL, NULL, NULL, 3.4e38, '-0', -123456789012345678.5, NULL, '1582-10-04', '1900-01-01', '9999-12-31 23:59:59.999999+00',
   NULL, NULL, NULL, NULL, NULL, NULL)`;

export function describeValues() {
  describe("values", () => {
    test.for(["parquet", "orc"])("of every kind come back from %s as they went", async (storedAs) => {
      const [hive, database] = [await hiveDatabase(), await createDatabase("postgres")];
      await database.query(`CREATE TABLE t (${COLUMNS}); CREATE TABLE back (${COLUMNS}); INSERT INTO t VALUES ${ROWS};
        INSERT INTO t (id, day) VALUES (4, '1582-10-10'), (-1, 'infinity'), (-2, '0044-03-15 BC'), (-3, '10000-01-01');
        INSERT INTO t (id, at) VALUES (5, '1969-12-31 23:59:59.000001'), (-4, '-infinity'); INSERT INTO t (id, n) VALUES (-5, 'NaN')`);
      const report = await succeeds({
        source: { link: database.url, table: "t" },
        destination: hive.into("t", { hive: { storedAs } }),
        dirty: { limit: 7 },
      });
      const last = storedAs === "orc" ? 3 : 5;
      expect(report).toMatchObject({ rowsWritten: last, rowsDirty: 10 - last });
      expect((await hive.columnsOf("t")).map(([, type]) => type).join()).toBe(
        "int,boolean,smallint,bigint,float,double,decimal(38,20),string,date,timestamp,timestamp,string,binary,string,string,string,string",
      );
      expect((await hive.rows("t"))[0]!.slice(8, 13)).toEqual([
        "0001-01-01",
        "2022-03-13 02:30:00",
        "2022-11-06 06:30:00.000007",
        "🚚\n\\N",
        "00FF",
      ]);
      await succeeds({ source: { link: hive.url, table: "t" }, destination: { link: database.url, table: "back" } });
      await database.query(`DELETE FROM t WHERE id NOT BETWEEN 1 AND ${last}`);
      expect(await rowsIn(database, "back")).toEqual(await rowsIn(database, "t"));
    });

    test("that a narrow text table would change make their rows dirty", async () => {
      const [hive, { url }] = [await hiveDatabase(), await createDatabase("postgres")];
      await hive.sql(`CREATE TABLE t (s string, v varchar(2), n decimal(4,2), i tinyint, other int)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS TEXTFILE`);
      const rows = String.raw`('fine', 'é🚚', 1.5, 127), ('a,b', '', 0, 0), (E'a\nb', '', 0, 0), ('\N', '', 0, 0),
        ('', 'abc', 0, 0), ('', '', 1.239, 0), ('', '', 100, 0), ('', '', 0, 128)`;
      const report = await succeeds({
        source: { link: url, query: `SELECT *, 'secret' AS extra FROM (VALUES ${rows}) AS v (s, v, n, i)` },
        destination: hive.into("t", { onNewColumn: "ignore" }),
        dirty: { limit: 7 },
      });
      expect(report.rowsDirty).toBe(7);
      expect(await hive.rows("t")).toEqual([["fine", "é🚚", "1.50", "127", null]]);
    });

    test("in arrays, maps and structures are read as JSON, and copied as they are", async () => {
      const [hive, to] = [await hiveDatabase(), await createDatabase("postgres")];
      await hive.sql(String.raw`CREATE TABLE t STORED AS PARQUET AS SELECT array('a,"b', NULL, '\\\n') AS texts,
        array(9007199254740993) AS ids, map(DATE'2024-02-29', array(1.50)) AS prices,
        named_struct('at', TIMESTAMP'2024-01-01 00:00:00.000001', 'none', CAST(NULL AS int), 'f', double('NaN'), 'b', X'00FF') AS parts`);
      const { source, table } = await openSource({ url: hive.url }, { table: "t" });
      expect((await readAll(source, table)).rows).toEqual([
        [
          String.raw`["a,\"b",null,"\\\n"]`,
          "[9007199254740993]",
          '{"2024-02-29":[1.50]}',
          '{"at":"2024-01-01 00:00:00.000001","none":null,"f":"NaN","b":"AP8="}',
        ],
      ]);
      await succeeds({ source: { link: hive.url, table: "t" }, destination: hive.into("copy") });
      expect(await hive.columnsOf("copy")).toEqual(await hive.columnsOf("t"));
      expect(await hive.rows("copy")).toEqual(await hive.rows("t"));

      await to.query("CREATE TABLE t (texts text[], ids bigint[], prices jsonb, parts jsonb)");
      await succeeds({ source: { link: hive.url, table: "t" }, destination: { link: to.url } });
      expect(await to.query("SELECT texts[1], ids[1] FROM t")).toEqual([['a,"b', "9007199254740993"]]);
      await to.query("INSERT INTO t (ids) VALUES ('{{1},{2}}'); INSERT INTO t (parts) VALUES ('{\"stranger\": 1}')");
      const back = {
        source: { link: to.url, table: "t" },
        destination: hive.into("copy", { clear: "all" }),
        dirty: { limit: 2 },
      };
      expect((await succeeds(back)).rowsDirty).toBe(2);
      expect(await hive.rows("copy")).toEqual(await hive.rows("t"));
    });

    test("whose text is not UTF-8 make their rows dirty", async () => {
      const hive = await hiveDatabase();
      await hive.sql("CREATE VIEW v AS SELECT CAST(b AS string) AS s FROM VALUES (X'61FF'), (X'C3A9') AS t(b)");
      const { source, table } = await openSource({ url: hive.url }, { table: "v" });
      const [split] = await collect(
        source.splits(table, { splitBytes: 1e9, stepBytes: 1e9, single: true }, { held: false }),
      );
      const reasons: string[] = [];
      const pieces = await readPieces(source, table, split!.data, {
        reject: async ({ reason }) => void reasons.push(reason),
      });
      expect([sorted(pieces.flatMap(({ rows }) => rows)), reasons]).toEqual([[["é"]], ["the text is not UTF-8"]]);
    });
  });
}
