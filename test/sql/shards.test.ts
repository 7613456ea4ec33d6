import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { databaseWith, insertRows, numberedRows, present, rowsIn, sorted } from "../support/databases.ts";
import { failureOf, jobRunner, runJob, succeeds } from "../support/run-job.ts";
import { tempFolder, type Engine } from "../testbed/index.ts";

const table = (name: string, id: number, columns = "id int PRIMARY KEY, s varchar(20)") =>
  `CREATE TABLE ${name} (${columns}); INSERT INTO ${name} (id, s) VALUES (${id}, 'in ${name}')`;
const origins = {
  fields: [
    { origin: "database", to: "db" },
    { value: "<${tableName}>", to: "shard" },
  ],
};

describe.each(present("postgres", "mysql"))("shards in %s", (engine: Engine) => {
  const twoDatabases = () =>
    Promise.all([
      databaseWith(engine, `${table("t_0", 1)}; ${table("t_1", 2)}; ${table("t_old", 9)}`),
      databaseWith(engine, table("t_2", 3, "s varchar(20), id int PRIMARY KEY")),
      databaseWith("postgres"),
    ]);

  test("tables of several databases merge, each row with its origin", async () => {
    const [a, b, to] = await twoDatabases();
    const shards = { databases: [`/${a.name}|${b.name}/`], tables: ["/t_\\d/"] };
    const report = await succeeds({
      source: { link: a.url, shards },
      destination: { link: to.url, table: "t" },
      mapping: origins,
    });
    expect(await to.query("SELECT id, s, db, shard FROM t ORDER BY id")).toEqual([
      ["1", "in t_0", a.name, "<t_0>"],
      ["2", "in t_1", a.name, "<t_1>"],
      ["3", "in t_2", b.name, "<t_2>"],
    ]);
    expect(report.consistency).toBe("per-split");
  });

  test("a link with no login takes the source's, and one file takes all shards", async () => {
    const [a, b] = await twoDatabases();
    const file = join(tempFolder(), "all.csv");
    const shards = { links: [b.url.replace(/\/\/.*@/, "//")], tables: ["t_0", "t_2"] };
    await succeeds({ source: { link: a.url, shards }, destination: { link: file }, mapping: origins });
    expect(readFileSync(file, "utf8")).toBe(`id,s,db,shard\n1,in t_0,${a.name},<t_0>\n3,in t_2,${b.name},<t_2>\n`);
  });

  test("each shard is split, and whole databases merge table by table", async () => {
    const sql = "CREATE TABLE t (id int PRIMARY KEY, s text); CREATE TABLE u (id int PRIMARY KEY)";
    const [a, b, to] = await Promise.all([
      databaseWith(engine, sql),
      databaseWith(engine, sql),
      databaseWith("postgres"),
    ]);
    const rows = numberedRows(2000, 100);
    await Promise.all([insertRows(a, "t", rows.slice(0, 1200)), insertRows(b, "t", rows.slice(1200))]);
    await Promise.all([insertRows(b, "u", [["7"]]), a.query(engine === "postgres" ? "ANALYZE" : "ANALYZE TABLE t")]);
    const source = { link: a.url, tables: ["*"], shards: { links: [b.url] } };
    const report = await succeeds({ source, destination: { link: to.url }, splitSize: "32KB" });
    expect(report.splits.total).toBeGreaterThan(5);
    expect(await rowsIn(to)).toEqual(sorted(rows));
    expect(await rowsIn(to, "u")).toEqual([["7"]]);
  });

  test("ids that overlap need the origin in the key, and each shard has its own watermark", async () => {
    const [a, b, to] = await Promise.all([
      databaseWith(engine, table("t", 5)),
      databaseWith(engine, table("t", 5)),
      databaseWith("postgres"),
    ]);
    const source = { link: a.url, table: "t", shards: { links: [b.url] } };
    expect(await failureOf({ source, destination: { link: to.url } })).toMatch(/5/);

    const job = {
      source: { ...source, cursor: "id" },
      destination: { link: to.url, key: ["db", "id"] },
      mapping: origins,
    };
    const run = jobRunner();
    await insertRows(a, "t", [
      ["100", "a"],
      ["1", "a"],
    ]);
    expect(await run(job)).toMatchObject({ error: null, rowsRead: 4 });
    await insertRows(b, "t", [["6", "b"]]);
    expect(await run(job)).toMatchObject({ error: null, rowsRead: 3 });
    expect(await to.query("SELECT count(*) FROM t")).toEqual([["5"]]);
  });
});

describe("shards that are refused by name", () => {
  test.each([
    [
      "id int PRIMARY KEY, s varchar(21)",
      /t_1 of .* differs from t_0 of .*: its column s is varchar\(21\), not varchar\(20\)/,
    ],
    ["id int PRIMARY KEY, s varchar(20), more int", /t_1 .*the extra column more/],
    ["id int, s varchar(20)", /t_1 .*its primary key is \(\), not \(id\)/],
  ])("%s", async (columns, message) => {
    const [from, to] = await Promise.all([
      databaseWith("mysql", `${table("t_0", 1)}; ${table("t_1", 2, columns)}`),
      databaseWith("postgres"),
    ]);
    const job = { source: { link: from.url, shards: { tables: ["t_*"] } }, destination: { link: to.url, table: "t" } };
    expect(await failureOf(job)).toMatch(message);
    expect(await to.tables()).toEqual([]);
  });

  test("one that is listed twice, missing, or the destination", async () => {
    const [from, to] = await Promise.all([
      databaseWith("postgres", `${table("t_0", 1)}; ${table("t_all", 2)}`),
      databaseWith("postgres"),
    ]);
    const job = (shards: object, destination = { link: to.url, table: "t" }) => ({
      source: { link: from.url, shards },
      destination,
    });
    expect(await failureOf(job({ tables: ["t_0"], links: [from.url.replace("127.0.0.1", "localhost")] }))).toMatch(
      /one and the same/,
    );
    expect(await failureOf(job({ tables: ["t_0", "t_1"] }))).toMatch(/No shard has a table t_1/);
    expect(await failureOf(job({ tables: ["t_0"], databases: [from.name, "absent"] }))).toMatch(
      /No host has a database absent/,
    );
    expect(await failureOf(job({ tables: ["t_*"] }, { link: from.url, table: "t_all" }))).toMatch(/is the source/);
    const otherPassword = job({ tables: ["t_0"], links: [from.url.replace(from.password, "other")] });
    await expect(runJob(otherPassword)).rejects.toThrow(/links\[0\] has a password of its own/);
  });
});
