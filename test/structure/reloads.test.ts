import { expect, test } from "vitest";
import { linesOf } from "../modes/support.ts";
import { Cli } from "../support/cli.ts";
import { between, databaseWith, present } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { asNewUser } from "../support/users.ts";
import { MATCH, Verifier } from "../verify/support.ts";

const ALL = { tables: ["*"] };

test.for([
  { clear: "all" },
  { onConflict: "update" },
  { clear: "all", staging: false },
  { onConflict: "update", staging: false },
])("tables that inherit from one another are reloaded, each with its own rows, by %j", async (mode) => {
  const from = await databaseWith(
    "postgres",
    `CREATE TABLE root (id int PRIMARY KEY, s text UNIQUE); CREATE TABLE base (PRIMARY KEY (id)) INHERITS (root);
       CREATE TABLE kid (PRIMARY KEY (id)) INHERITS (base);
       INSERT INTO base VALUES (1, 'base'); INSERT INTO kid VALUES (1, 'kid'), (2, 'kid')`,
  );
  const to = await databaseWith("postgres");
  await succeeds(between(from, to, ALL));
  await from.query("UPDATE ONLY base SET s = 'changed'; INSERT INTO base VALUES (2, 'new')");
  await succeeds(between(from, to, ALL, mode));
  expect(await linesOf(to, "ONLY root")).toEqual([]);
  expect(await linesOf(to, "ONLY base")).toEqual(["1,changed", "2,new"]);
  expect(await linesOf(to, "kid")).toEqual(["1,kid", "2,kid"]);
  expect(await failureOf(between(from, to, { tables: ["base"] }, mode))).toMatch(/inherit.*Have the job load/);
});

test("a load is refused when it would leave a sequence behind its ids", async () => {
  const from = await databaseWith("postgres", "CREATE TABLE t (id int); INSERT INTO t VALUES (1)");
  const to = await asNewUser(
    "postgres",
    "CREATE TABLE t (id serial); GRANT CREATE ON SCHEMA public TO $user; GRANT ALL ON t TO $user; GRANT USAGE ON t_id_seq TO $user",
  );
  const grant = /GRANT SELECT, UPDATE ON SEQUENCE \S+ TO \w+/.exec(await failureOf(between(from, to)))![0];
  expect(await linesOf(to)).toEqual([]);
  expect((await succeeds(between(from, to, {}, { carry: [] }))).notes.join()).toMatch(
    /may repeat a loaded id.*t_id_seq/,
  );
  await to.query(grant);
  await succeeds(between(from, to));
  expect(await to.query("SELECT nextval('t_id_seq')")).toEqual([["2"]]);
});

test.for(present("mysql", "mariadb"))("updates are stamped in PostgreSQL as they are in %s", async (engine) => {
  const stamps = "a timestamp(3) NULL ON UPDATE now(3), b datetime ON UPDATE now()";
  const rows = [1, 2, 3, 4].map((id) => `(${id}, 0, '2001-01-01', '2001-01-01')`).join();
  const from = await databaseWith(
    engine,
    `CREATE TABLE t (id int PRIMARY KEY, n int, ${stamps}); INSERT INTO t VALUES ${rows};
     CREATE TABLE u (id int PRIMARY KEY, n int, ${stamps}, twice int AS (id * 2) STORED); INSERT INTO u (id, n, a, b) VALUES ${rows}`,
  );
  const to = await databaseWith("postgres");
  expect((await succeeds(between(from, to, ALL))).notes.join()).not.toMatch(/ON UPDATE/);
  for (const table of ["t", "u"]) {
    const stamped = `SELECT id FROM ${table} WHERE a > '2020-01-01' UNION ALL SELECT -id FROM ${table} WHERE b > '2020-01-01' ORDER BY 1`;
    for (const database of [from, to]) {
      await database.query(
        `UPDATE ${table} SET n = 1, b = b WHERE id = 1; UPDATE ${table} SET n = 1 WHERE id = 2; UPDATE ${table} SET n = 0 WHERE id = 3`,
      );
      expect((await database.query(stamped)).flat()).toEqual(["-2", "1", "2"]);
    }
  }

  await from.query("UPDATE t SET n = 7, a = a, b = b WHERE id = 4");
  await succeeds(between(from, to, ALL, { onConflict: "update" }));
  expect(await to.query("SELECT n FROM t WHERE a < '2020-01-01' AND b < '2020-01-01' AND id = 4")).toEqual([["7"]]);
});

test("copy takes a regular expression as its only --table", async () => {
  const from = await databaseWith(
    "postgres",
    "CREATE TABLE a1 AS SELECT 1 n; CREATE TABLE a2 AS TABLE a1; CREATE TABLE ab AS TABLE a1",
  );
  const to = await databaseWith("postgres");
  const { report } = await new Cli().json("copy", from.url, to.url, "--table", "/a\\d/");
  expect(report).toMatchObject({ status: "succeeded", rowsWritten: 2 });
});

test("the summary accounts for rows that a merge skips, and a readOnly destination can be verified", async () => {
  const table = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)";
  const [from, to] = await Promise.all([databaseWith("postgres", `${table}, (2)`), databaseWith("postgres", table)]);
  const { stdout } = await new Cli().start("copy", from.url, to.url, "--upsert").result;
  expect(stdout).toContain("2 read, 1 written, 1 skipped, 0 dirty");
  const job = between(from, to, {}, { link: { url: to.url, readOnly: true } });
  expect(await new Verifier(job).table()).toMatchObject({ ...MATCH, destinationRows: 2 });
});

test.for(present("mysql"))("a zero date from %s is refused with the option that would load it", async (engine) => {
  const from = await databaseWith(
    engine,
    "SET sql_mode = ''; CREATE TABLE t (id int PRIMARY KEY, d datetime); INSERT INTO t VALUES (1, '0000-00-00')",
  );
  expect(await failureOf(between(from, await databaseWith("postgres")))).toMatch(/column d: .*lossy\.zeroDatesToNull/);
});

test("an empty table whose heirs have rows is recreated with them", async () => {
  const family = (id: number) =>
    databaseWith(
      "postgres",
      `CREATE TABLE base (id int); CREATE TABLE kid () INHERITS (base); INSERT INTO kid VALUES (${id})`,
    );
  const [from, to] = await Promise.all([family(1), family(2)]);
  await succeeds(between(from, to, ALL, { create: "recreate" }));
  expect(await linesOf(to, "base")).toEqual(["1"]);
});
