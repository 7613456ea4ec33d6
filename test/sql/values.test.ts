import { describe, expect, test } from "vitest";
import { between, databaseWith, present, rowsIn } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { hasEngine, type Database, type Engine } from "../testbed/index.ts";
import {
  MYSQL_TO_MYSQL,
  MYSQL_TO_POSTGRES,
  POSTGRES_TO_MYSQL,
  POSTGRES_TO_POSTGRES,
  type ValueCase,
} from "./value-cases.ts";

const PAIRINGS: [Engine, Engine, ValueCase[]][] = [
  ["mysql", "postgres", MYSQL_TO_POSTGRES],
  ["mariadb", "postgres", MYSQL_TO_POSTGRES],
  ["mysql", "mysql", MYSQL_TO_MYSQL],
  ["mysql", "mysqlNoInfile", MYSQL_TO_MYSQL],
  ["mariadb", "mariadb", MYSQL_TO_MYSQL],
  ["postgres", "postgres", POSTGRES_TO_POSTGRES],
  ["postgres", "mysql", POSTGRES_TO_MYSQL],
  ["postgres", "mysqlNoInfile", POSTGRES_TO_MYSQL],
  ["postgres", "mariadb", POSTGRES_TO_MYSQL],
];

/** Each case is a column, so that one run carries many. */
async function fill(database: Database, table: string, cases: ValueCase[]): Promise<void> {
  const height = Math.max(...cases.map(({ values }) => values.length));
  const rows = Array.from({ length: height }, (_, id) => `(${id}, ${cases.map(({ values }) => values[id] ?? "NULL")})`);
  if (database.engine !== "postgres") await database.query("SET sql_mode = ''");
  await database.query(
    `CREATE TABLE ${table} (id int PRIMARY KEY, ${cases.map(({ type }, place) => `c${place} ${type}`)})`,
  );
  await database.query(`INSERT INTO ${table} VALUES ${rows}`);
}

async function expectArrival(from: Database, to: Database, table: string, cases: ValueCase[]): Promise<void> {
  for (const [place, { type, values, gives, show = "$" }] of cases.entries()) {
    const select = async (database: Database, table: string, expression: string) =>
      (await database.query(`SELECT ${expression} FROM ${table} WHERE id < ${values.length} ORDER BY id`)).flat();
    const arrived = await select(to, table, show.replace("$", `c${place}`));
    expect.soft(arrived, type).toEqual(gives || (await select(from, "t", `c${place}`)));
  }
}

describe.each(PAIRINGS.filter(([from, to]) => hasEngine(from) && hasEngine(to)))(
  "from %s to %s",
  (source, destination, cases) => {
    const bothEnds = () => Promise.all([databaseWith(source), databaseWith(destination)]);

    test("values arrive exact from a table and from a query, in a new table and an existing one", async () => {
      const [from, to] = await bothEnds();
      const fresh = cases.filter(({ gives }) => gives !== false);
      await fill(from, "t", fresh);
      await succeeds(between(from, to));
      await expectArrival(from, to, "t", fresh);
      await succeeds(between(from, to, { query: "SELECT * FROM t" }, { table: "queried" }));
      await expectArrival(from, to, "queried", fresh);

      await succeeds(between(from, to, {}, { clear: "all" }));
      await expectArrival(from, to, "t", fresh);
    });

    test("a value that would change fails the run by its column, and leaves the destination as it was", async () => {
      const [from, to] = await bothEnds();
      const tables = [];
      for (const [place, each] of cases.filter(({ gives }) => gives === false).entries()) {
        for (const [index, value] of each.values.entries()) {
          const table = `t${place}_${index}`;
          await fill(from, table, [{ ...each, values: [value] }]);
          if (each.into)
            await to.query(`CREATE TABLE ${table} (id int, c0 ${each.into}); INSERT INTO ${table} (id) VALUES (7)`);
          const message = await failureOf(between(from, to, { table }, { clear: "all" }));
          expect.soft(message, `${each.type} ${value}`).toMatch(/column c0\b/);
          if (!each.into) continue;
          expect(await rowsIn(to, table)).toEqual([["7", null]]);
          tables.push(table);
        }
      }
      expect(await to.tables()).toEqual(tables.sort());
    });
  },
);

test("a tinyint(1) goes into a boolean", async () => {
  const from = await databaseWith("mysql", "CREATE TABLE t (f tinyint(1)); INSERT INTO t VALUES (0), (1), (NULL)");
  const to = await databaseWith("postgres", "CREATE TABLE t (f boolean)");
  await succeeds(between(from, to));
  expect(await rowsIn(to)).toEqual([["f"], ["t"], [null]]);
});

test("a JSON number that MySQL would round is refused", async () => {
  const from = await databaseWith("postgres", `CREATE TABLE t AS SELECT '{"k":0.12345678901234567890123}'::jsonb AS j`);
  const to = await databaseWith("mysql");
  expect(await failureOf(between(from, to))).toMatch(/column j\b/);
  expect(await to.tables()).toEqual([]);
});

test.each(present("mysql", "mariadb"))("bits that a query of %s computes arrive as bits", async (engine) => {
  const from = await databaseWith(engine, "CREATE TABLE t (b bit(10)); INSERT INTO t VALUES (b'101')");
  const to = await databaseWith("postgres");
  const lists = ["max(b) AS b", "coalesce(b, b) AS b", "(SELECT b FROM t) AS b", "b FROM t UNION SELECT b"];
  for (const [index, list] of lists.entries()) {
    await succeeds(between(from, to, { query: `SELECT ${list} FROM t` }, { table: `t${index}` }));
    expect.soft(await rowsIn(to, `t${index}`), list).toEqual([["0000000101"]]);
  }
});

test.each(present("mysql", "mariadb"))("labels of %s that its catalogue cannot spell arrive whole", async (engine) => {
  const from = await databaseWith(
    engine,
    "CREATE TABLE t (e enum('🚚', 'é'), s set('🚚', 'x')); INSERT INTO t VALUES ('🚚', '🚚,x'), ('é', '')",
  );
  for (const to of [await databaseWith("postgres"), await databaseWith(engine)]) {
    await succeeds(between(from, to));
    expect(await rowsIn(to)).toEqual(await rowsIn(from));
  }
});

test("PostgreSQL's enums, domains and row types keep their values, whether or not the destination has them", async () => {
  const types =
    "CREATE TYPE mood AS ENUM ('ok', 'it''s'); CREATE DOMAIN cents AS numeric(5,2); CREATE TYPE pair AS (a int, b text);";
  const from = await databaseWith(
    "postgres",
    `${types} CREATE TABLE t (m mood, ms mood[], c cents, p pair); INSERT INTO t VALUES ('it''s', '{ok}', 1.25, '(1,"a b")')`,
  );
  for (const to of [await databaseWith("postgres", types), await databaseWith("postgres")]) {
    await succeeds(between(from, to));
    expect(await rowsIn(to)).toEqual(await rowsIn(from));
  }
  const to = await databaseWith("mysql");
  await succeeds(between(from, to));
  expect(await rowsIn(to)).toEqual([["it's", '["ok"]', "1.25", '(1,"a b")']]);
});
