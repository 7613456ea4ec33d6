import { describe, expect, test } from "vitest";
import { collect } from "../files/harness.ts";
import { rowsIn, sorted } from "../support/databases.ts";
import { openSource, readAll, readPieces } from "../support/open-ends.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { createDatabase } from "../testbed/index.ts";
import { SPARK_PASSWORD } from "../testbed/servers/spark.ts";
import { guardedSparkServer, hiveDatabase } from "./support.ts";

async function withEvents() {
  const hive = await hiveDatabase();
  await hive.sql(
    "CREATE TABLE events (id int, note string) PARTITIONED BY (year int, city string) STORED AS ORC",
    "SET hive.exec.dynamic.partition.mode=nonstrict",
    `INSERT INTO events SELECT id, repeat('x', 100), 2020 + id % 2, CASE WHEN id < 10 THEN NULL WHEN id < 20 THEN 'O\\'s/a=b' ELSE 'Oslo' END
     FROM range(0, 200, 1, 1)`,
  );
  return hive;
}

const idsOf = (rows: (string | null)[][]) => rows.map(([id]) => Number(id)).sort((a, b) => a - b);
const upTo = (count: number) => [...Array(count).keys()];

export function describeReading() {
  describe("reading", () => {
    test("splits by partition, and filters by partitions, conditions and queries", async () => {
      const hive = await withEvents();
      const link = { url: hive.url };
      const { source, table } = await openSource(link, { table: "EVENTS" });
      const sizing = { splitBytes: 6000, stepBytes: 6000, single: false };
      expect(source.explainCut(table, sizing, false)).toMatch(/^partitions \(year, city\)/);
      const read = [];
      for (const { data } of await collect(source.splits(table, sizing, { held: false }))) {
        read.push((await readPieces(source, table, data)).flatMap(({ rows }) => rows));
      }
      expect(idsOf(read.flat())).toEqual(upTo(200));
      const ofOslo = read.filter((rows) => rows.some((row) => row[3] === "Oslo"));
      expect(ofOslo.map((rows) => new Set(rows.map((row) => row.slice(2).join())).size)).toEqual([1, 1, 1, 1]);

      const idsFor = async (options: object) => {
        const opened = await openSource(link, options);
        return idsOf((await readAll(opened.source, opened.table)).rows);
      };
      const partitions = [{ year: 2020, city: "O's/a=b" }, { CITY: null }];
      expect(await idsFor({ table: "events", where: "id > 7", hive: { partitions } })).toEqual([
        8, 9, 10, 12, 14, 16, 18,
      ]);
      expect(await idsFor({ query: "SELECT id FROM events WHERE id < 3 -- few" })).toEqual([0, 1, 2]);
      await expect(idsFor({ table: "events", hive: { partitions: [{ day: 1 }] } })).rejects.toThrow(/are year, city/);
      await expect(idsFor({ table: "events", splitBy: "note" })).rejects.toThrow(/no integer column/);
    });

    test("cuts a table with no integers by hashes, and keeps its repeated rows", async () => {
      const hive = await hiveDatabase();
      await hive.sql(
        "CREATE TABLE t STORED AS PARQUET AS SELECT nullif(concat('row ', id % 50), 'row 0') AS s FROM range(0, 200, 1, 1)",
      );
      const { source, table } = await openSource({ url: hive.url }, { table: "t" });
      const { rows, splits } = await readAll(source, table, 1000);
      expect(splits).toBeGreaterThan(1);
      expect(sorted(rows)).toEqual(await hive.rows("t"));
    });

    test("takes a variable as a value, in and out of quotes, and computes a field", async () => {
      const [hive, to] = [await hiveDatabase(), await createDatabase("postgres")];
      await hive.sql(String.raw`CREATE VIEW v AS SELECT * FROM VALUES (1, 'it\'s \\ $x"; --'), (2, 'its') AS t(id, s)`);
      await succeeds({
        variables: { s: "it's \\ $x\"; --" },
        source: { link: hive.url, table: "v", where: "s = '${s}' AND s = ${s}" },
        mapping: { fields: [{ sql: "id * 2 as twice" }], exclude: ["s"] },
        destination: { link: to.url },
      });
      expect(await rowsIn(to, "v")).toEqual([["1", "2"]]);
    });

    test("logs in over TLS, and says what is wrong when it cannot", async () => {
      const { address, ca } = await guardedSparkServer();
      const to = await createDatabase("postgres");
      const job = (link: object) => ({
        source: { link: { url: `hive://ann@${address}`, password: SPARK_PASSWORD, ...link }, query: "SELECT 1 AS one" },
        destination: { link: to.url, table: "t" },
        retries: { split: 0 },
      });
      await succeeds(job({ ca }));
      expect(await rowsIn(to, "t")).toEqual([["1"]]);
      expect(await failureOf(job({ ca, password: "guess" }))).toMatch(/Check the user and password/);
      expect(await failureOf(job({ tls: "verify" }))).toMatch(/certificate authority/);
      expect(await failureOf(job({ tls: "off" }))).toMatch(/link's tls/);
    });
  });
}
