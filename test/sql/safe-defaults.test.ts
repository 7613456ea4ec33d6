import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cli } from "../support/cli.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { createDatabase, tempFolder } from "../testbed/index.ts";

test("a name touches only the table that it names, in the schema that it names", async () => {
  const [from, to] = [await createDatabase("postgres"), await createDatabase("postgres")];
  const tables = (n: number) =>
    `CREATE SCHEMA s; CREATE TABLE s.w AS SELECT ${n} n; CREATE TABLE w AS SELECT ${n + 1} n`;
  await from.query(`${tables(10)}; CREATE VIEW v AS SELECT 1 n`);
  await to.query(tables(20));
  const copy = (source: object) =>
    succeeds({ source: { link: from.url, ...source }, destination: { link: to.url, clear: "all" } });
  const both = () => to.query("SELECT (TABLE s.w), (TABLE w)");

  await copy({ tables: ["w", "v"] });
  expect(await both()).toEqual([["20", "11"]]);
  await to.query("UPDATE w SET n = 0");
  await copy({ table: "s.w" });
  expect(await both()).toEqual([["10", "0"]]);
});

test.each([
  ["numeric(5,2)[]", "{1.23,NULL}", "{1.23,NULL}", "{1.239}"],
  ["date[]", "[0:1]={2024-01-02,infinity}", "[0:1]={2024-01-02,infinity}", "{2024-01-02 10:30}"],
  ["timestamp[]", '{"2024-01-02 10:30:00"}', '{"2024-01-02 10:30:00"}', "{2024-01-02 10:30+05}"],
  ["tstzrange", "[2024-01-02 10:00,)", '["2024-01-02 09:00:00+00",)', "[2024-01-02 10:00:00.1234567,)"],
  ["interval", "1.123456 seconds", "00:00:01.123456", "1.1234567 seconds"],
])("text arrives exact in %s, or its row is rejected", async (type, good, stored, bad) => {
  const database = await createDatabase("postgres");
  await database.query(`CREATE TABLE t (v ${type})`);
  const file = join(tempFolder(), "t.csv");
  const job = (value: string) => {
    writeFileSync(file, `v\n"${value.replaceAll('"', '""')}"\n`);
    return { timeZone: "Europe/Berlin", source: { link: file }, destination: { link: database.url } };
  };
  await succeeds(job(good));
  expect(await failureOf(job(bad))).toMatch(/line 2, column v/);
  expect(await database.query("TABLE t")).toEqual([[stored]]);
});

test.each(["pair", "price[]"])("text is not loaded into %s, whose parts the server would round", async (type) => {
  const database = await createDatabase("postgres");
  await database.query(
    `CREATE DOMAIN price AS numeric(5,2); CREATE TYPE pair AS (a price); CREATE TABLE t (v ${type})`,
  );
  const source = { link: database.url, query: "SELECT '{1.239}'::text AS v" };
  expect(await failureOf({ source, destination: { link: database.url, table: "t" } })).toMatch(/may round/);
});

test("an empty source does not wipe a table through a condition that covers all of it", async () => {
  const database = await createDatabase("postgres");
  await database.query("CREATE TABLE nothing (n int); CREATE TABLE t AS SELECT generate_series(1, 2) n");
  const job = (where: string) => ({
    source: { link: database.url, table: "nothing" },
    destination: { link: database.url, table: "t", clear: { where } },
  });
  expect(await failureOf(job("n > 0"))).toMatch(/would be emptied/);
  await succeeds(job("n > 1"));
  expect(await database.query("TABLE t")).toEqual([["1"]]);
});

test("a replaced file keeps its permissions, and a link to it stays a link", async () => {
  const folder = tempFolder();
  const [input, real, link] = ["in.csv", "real.csv", "link.csv"].map((name) => join(folder, name)) as [
    string,
    string,
    string,
  ];
  writeFileSync(input, "a\n1\n");
  writeFileSync(real, "old");
  chmodSync(real, 0o600);
  symlinkSync(real, link);
  await succeeds({ source: { link: input, format: "csv" }, destination: { link, duplicates: "replace" } });
  expect([readFileSync(real, "utf8"), statSync(real).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual([
    "a\n1\n",
    0o600,
    true,
  ]);
});

test("a run that waits for a locked source can be stopped, and leaves no query behind", async () => {
  const database = await createDatabase("postgres");
  await database.query("CREATE TABLE t (n int)");
  await (await database.connect()).query("BEGIN; LOCK TABLE t");
  const waiters = async () =>
    (
      await database.query(
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
      )
    ).length;
  const { process, result } = new Cli().start("copy", database.url, "t.csv", "--table", "t", "--json");
  await expect.poll(waiters, { timeout: 30_000 }).toBe(1);
  process.kill("SIGTERM");
  expect((await result).report.status).toBe("stopped");
  await expect.poll(waiters, { timeout: 30_000 }).toBe(0);
});
