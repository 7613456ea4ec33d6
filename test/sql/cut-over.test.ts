import { expect, test } from "vitest";
import { Rig } from "../engine/rig.ts";
import { between, databaseWith, rowsIn } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { tempFolder } from "../testbed/index.ts";

const TABLES =
  "CREATE TABLE t (id int PRIMARY KEY, s text); CREATE TABLE u (id int); INSERT INTO t VALUES (1, 'a'); INSERT INTO u VALUES (1)";
const required = { tables: ["*"], consistency: "required" };

test("a MySQL database that holds still is proved to have", async () => {
  const [from, to] = await Promise.all([databaseWith("mysql", TABLES), databaseWith("postgres")]);
  expect(await succeeds(between(from, to, required))).toMatchObject({ consistency: "unchanged", rowsRead: 2 });
  expect(await rowsIn(to)).toEqual([["1", "a"]]);
  expect(
    await failureOf({ source: { link: from.url, ...required }, destination: { link: `${tempFolder()}/` } }),
  ).toMatch(/cannot show several tables at one moment/);
});

test.each(["UPDATE t SET s = 'b'", "INSERT INTO u VALUES (1)", "DELETE FROM u"])(
  "%s under a cut-over fails it",
  async (change) => {
    const [from, to] = await Promise.all([databaseWith("mysql", TABLES), databaseWith("postgres")]);
    const rig = new Rig();
    const ref = await rig.start(between(from, to, required));
    await rig.stage(ref);
    await from.query(change);
    expect((await rig.finish(ref)).error).toMatch(/The source changed while it was read/);
    expect(await to.tables()).toEqual([]);
  },
);

test("so does a change to one of several PostgreSQL shards", async () => {
  const [a, b, to] = await Promise.all([
    databaseWith("postgres", TABLES),
    databaseWith("postgres", TABLES),
    databaseWith("postgres"),
  ]);
  const rig = new Rig();
  const ref = await rig.start(between(a, to, { table: "u", consistency: "required", shards: { links: [b.url] } }));
  await rig.stage(ref);
  await b.query("UPDATE u SET id = 2");
  expect((await rig.finish(ref)).error).toMatch(/The source changed while it was read/);
});
