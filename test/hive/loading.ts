import { describe, expect, test } from "vitest";
import { collect } from "../files/harness.ts";
import { Cli } from "../support/cli.ts";
import { rowsIn } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { hdfsStore } from "../support/server-stores.ts";
import { createDatabase, tempFolder } from "../testbed/index.ts";
import { hiveDatabase } from "./support.ts";

async function begin() {
  const [hive, from] = [await hiveDatabase(), await createDatabase("postgres")];
  const job = (values: string, options: object, more: object = {}) => ({
    source: { link: from.url, query: `SELECT * FROM (VALUES ${values}) AS v (city, id)` },
    destination: hive.into("t", options),
    ...more,
  });
  return { hive, from, job };
}

export function describeLoading() {
  describe("loading", () => {
    test.for(["managed", "external"])(
      "appends to, overwrites and clears the partitions of a table that is %s",
      async (kind) => {
        const { hive, job } = await begin();
        const layout = kind === "external" ? { location: tempFolder() } : { storedAs: "orc", analyze: true };
        const shown = async () => (await hive.rows("t")).map((row) => row.join(" "));
        const first = job(
          "('a', 1), ('b/ =''c', 2), (NULL, 3), ('', 4)",
          { hive: { partitionBy: "city", ...layout } },
          { dirty: { limit: 1 } },
        );
        expect(await succeeds(first)).toMatchObject({ rowsWritten: 3, rowsDirty: 1 });
        await succeeds(job("('a', 5)", {}));
        expect(await shown()).toEqual(["1 a", "2 b/ ='c", "3 ", "5 a"]);
        await succeeds(job("('a', 6), ('d', 7)", { hive: { overwritePartitions: true } }));
        expect(await shown()).toEqual(["2 b/ ='c", "3 ", "6 a", "7 d"]);
        await succeeds(job("('d', 8)", { clear: "all" }));
        await succeeds(job("('a', 9), (NULL, 10)", {}));
        expect(await shown()).toEqual(["10 ", "8 d", "9 a"].sort());
        expect(await hive.leftovers()).toEqual([]);
      },
    );

    test("stages on HDFS", async () => {
      const [{ hive, job }, { link, store }] = [await begin(), await hdfsStore()];
      await succeeds(job("('a', 1)", { stage: { link, seenAs: link.url.replace(/\/\/.*@/, "//") } }));
      expect(await hive.rows("t")).toEqual([["a", "1"]]);
      const folders: string[] = [];
      const files = await collect(store.list("", { shallow: true, onFolder: (folder) => folders.push(folder) }));
      expect([...files, ...folders]).toEqual([]);
    });

    test("refuses what it cannot do, and changes nothing", async () => {
      const { hive, job } = await begin();
      await hive.sql(
        "CREATE TABLE t (id int, city string) STORED AS PARQUET",
        "INSERT INTO t VALUES (0, 'old')",
        "CREATE TABLE c (id int, city string) USING csv",
        "CREATE VIEW v AS SELECT * FROM t",
      );
      const cases: [object, RegExp][] = [
        [{ table: "c" }, /is stored as csv/],
        [{ table: "v" }, /it is a view/],
        [{ table: "a-b" }, /letters, digits and underscores/],
        [{ table: "n", create: "never" }, /There is no table/],
        [{ clear: { where: "id = 0" } }, /overwritePartitions/],
        [{ onConflict: "update" }, /only a Hudi table/],
        [{ requireEmpty: true }, /already has rows/],
        [{ hive: { overwritePartitions: true } }, /no partitions/],
        [{ clear: "all", stage: { link: hive.stage, seenAs: tempFolder() } }, /finds 0 of the 1 rows.*seenAs/],
      ];
      for (const [options, message] of cases) expect(await failureOf(job("('a', 1)", options))).toMatch(message);
      expect(await hive.rows("t")).toEqual([["0", "old"]]);
    });

    test("copies, checks and verifies whole databases from the command line", async () => {
      const { hive, from } = await begin();
      const [cli, back] = [new Cli(), await createDatabase("mysql")];
      await from.query(`CREATE TABLE "Orders" (id int PRIMARY KEY, at timestamptz, price numeric(8,2), key uuid); CREATE TABLE nothing (id int);
        INSERT INTO "Orders" VALUES (1, '2022-11-06 06:30:00.000007+00', 1.50, gen_random_uuid()), (2, NULL, NULL, NULL)`);
      const copy = ["copy", from.url, hive.url, "--stage", hive.stage];
      const checked = await cli.start(...copy, "--check").result;
      expect(checked.stdout).toMatch(/a new parquet table[^]*INSERT INTO TABLE/);
      expect(await hive.tables()).toEqual([]);
      expect(await cli.start(...copy, "--verify").result).toMatchObject({ status: 0 });
      expect(await cli.start("copy", hive.url, back.url, "--verify").result).toMatchObject({ status: 0 });
      expect((await rowsIn(back, "orders"))[0]!.slice(0, 3)).toEqual(["1", "2022-11-06 06:30:00.000007", "1.50"]);

      await hive.sql("INSERT INTO nothing VALUES (1)");
      const file = cli.jobFile({
        source: { link: from.url, tables: ["*"] },
        destination: hive.into(undefined, { clear: "all" }),
      });
      expect((await cli.start("verify", file).result).status).toBe(1);
    });

    test.for(["hudi", "carbondata"])("sends a %s table's statements in a form that Spark parses", async (storedAs) => {
      const { hive, job } = await begin();
      const cli = new Cli();
      const hudi = storedAs === "hudi" && { key: "id", onConflict: "replace" };
      const properties = { type: "cow", preCombineField: "id" };
      const document = job("('a', 1)", {
        ...hudi,
        hive: { storedAs, partitionBy: "city", location: tempFolder(), properties },
      });
      const { statements, findings } = JSON.parse((await cli.json("check", cli.jobFile(document))).stdout);
      expect(findings).toContainEqual(
        expect.objectContaining({ message: expect.stringMatching(/not yet run against a live server/) }),
      );
      expect(statements).toHaveLength(3);
      const explain = (sql: string) => hive.sql(`EXPLAIN ${sql}`).then(String, (error) => error.message);
      expect(await explain("CREATE TABLE t (id int) STORED AS")).toMatch(/PARSE_SYNTAX_ERROR/);
      for (const { sql } of statements) expect(await explain(sql)).not.toMatch(/PARSE_SYNTAX_ERROR|ParseException/);

      // This server has neither extension.
      expect(await failureOf(document)).toMatch(new RegExp(storedAs, "i"));
      expect(await hive.tables()).not.toContain("t");
    });
  });
}
