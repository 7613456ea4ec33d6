import { describe, expect, test } from "vitest";
import { between, databaseWith, present, rowsIn } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { hasEngine, type Database } from "../testbed/index.ts";

const MYSQLS = present("mysql", "mysqlNoInfile", "mariadb");
const declarations = async (database: Database, what = "column_type") =>
  (
    await database.query(
      `SELECT ${what} FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 't' ORDER BY ordinal_position`,
    )
  ).flat();

/** Sends the table `t` of PostgreSQL away, and expects it to come back into a twin as it was. */
async function thereAndBack(from: Database, to: Database): Promise<void> {
  await succeeds(between(from, to));
  await from.query("CREATE TABLE back (LIKE t)");
  await succeeds(between(to, from, {}, { table: "back" }));
  expect(await rowsIn(from, "back")).toEqual(await rowsIn(from));
}

describe.each(MYSQLS)("between PostgreSQL and %s", (engine) => {
  test("arrays are JSON, and keep their digits, NULLs and bounds", async () => {
    const from = await databaseWith(
      "postgres",
      `CREATE TABLE t (id int PRIMARY KEY, t text[], m int8[], u uuid[], n numeric[], b box[], j jsonb[]);
       INSERT INTO t VALUES
         (1, ARRAY['a,b',NULL,'NULL','','q"r'], '{{1,2},{3,9007199254740993}}', '{00000000-0000-4000-8000-000000000001}',
           '{1.5,NaN,0.12345678901234567890123}', '{(1,1),(0,0);(2,2),(1,1)}', '{"[1]",NULL}'),
         (2, '{}', '[0:1]={5,6}', NULL, NULL, NULL, '{"null",NULL}')`,
    );
    const to = await databaseWith(engine);
    await thereAndBack(from, to);
    const long = engine === "mariadb" ? "0.12345678901234567890123" : '"0.12345678901234567890123"';
    expect((await rowsIn(to)).map((row) => row.map((value) => value && value.replaceAll(", ", ",")))).toEqual([
      [
        "1",
        String.raw`["a,b",null,"NULL","","q\"r"]`,
        "[[1,2],[3,9007199254740993]]",
        '["00000000-0000-4000-8000-000000000001"]',
        `[1.5,"NaN",${long}]`,
        '["(1,1),(0,0)","(2,2),(1,1)"]',
        "[[1],null]",
      ],
      ["2", "[]", '"[0:1]={5,6}"', null, null, null, String.raw`"{\"null\",NULL}"`],
    ]);
  });

  test("types that only PostgreSQL has go as it prints them, money as a number, and all come back", async () => {
    const from = await databaseWith(
      "postgres",
      `CREATE DOMAIN price AS money;
       CREATE TABLE t (m price, i interval, a inet, c cidr, mac macaddr, z timetz, r numrange, tr tstzrange, mr int4multirange, x xml, p point, v tsvector);
       INSERT INTO t VALUES ('-92233720368547758.08', '-1 mon +2 days -00:00:00.000001', '::ffff:1.2.3.4/120', '10.1/16', '08:00:2b:01:02:03',
         '24:00:00-15:59', '(1.50,)', '[2022-11-06 05:30:00.000007+00,infinity]', '{[1,3),[5,9)}', 'a <b c="é"/> ', '(0.1,-1e300)', $$'it''s':1A$$)`,
    );
    const to = await databaseWith(engine);
    await thereAndBack(from, to);
    expect(await rowsIn(to)).toEqual([["-92233720368547758.08", ...(await rowsIn(from))[0]!.slice(1)]]);
  });

  test("text keys stay apart by case, accent and trailing space, and one too long for a key is dirty", async () => {
    const from = await databaseWith(
      "postgres",
      "CREATE TABLE t (k text PRIMARY KEY); INSERT INTO t VALUES ('a'), ('A'), ('á'), ('a '), (repeat('🚚', 768)), (repeat('x', 769))",
    );
    const to = await databaseWith(engine);
    expect(await succeeds({ ...between(from, to), dirty: { limit: 1 } })).toMatchObject({ rowsDirty: 1 });
    expect(await rowsIn(to)).toEqual((await rowsIn(from)).filter(([key]) => !key!.startsWith("x")));
  });

  test("a character that the column's character set lacks makes its row dirty", async () => {
    const from = await databaseWith(
      "postgres",
      "CREATE TABLE t (a text, b text); INSERT INTO t VALUES ('€žé', '語'), ('語', 'x'), ('x', '🚚')",
    );
    const to = await databaseWith(engine, "CREATE TABLE t (a text CHARACTER SET latin1, b text CHARACTER SET utf8mb3)");
    expect(await succeeds({ ...between(from, to), dirty: { limit: 2 } })).toMatchObject({ rowsDirty: 2 });
    expect(await to.query("SELECT hex(a), hex(b) FROM t")).toEqual([["809EE9", "E8AA9E"]]);
  });

  test("bit(1) and boolean stand for each other", async () => {
    const from = await databaseWith(
      "postgres",
      "CREATE TABLE t (f boolean); INSERT INTO t VALUES (false), (true), (NULL); CREATE TABLE back (LIKE t)",
    );
    const to = await databaseWith(engine, "CREATE TABLE t (f bit(1))");
    await succeeds(between(from, to));
    await succeeds(between(to, from, {}, { table: "back" }));
    expect(await rowsIn(to)).toEqual([["00"], ["01"], [null]]);
    expect(await rowsIn(from, "back")).toEqual(await rowsIn(from));
  });
});

test.each([
  ["int[]", "[1.5]", /holds "1.5", which is not a whole number/],
  ["int[]", '{"a": 1}', /is not a JSON array/],
  ["int[]", "[[], []]", /holds an empty array/],
  ["int[]", "[[1], [2, 3]]", /malformed array literal/],
  ["numeric(5,2)[]", "[1.239]", /would be rounded/],
  ["varchar(2)[]", '["ab "]', /has 3 characters/],
  ["varchar(2)[]", '"[0:0]={abc}"', /has 3 characters/],
  ["varchar(2)[]", '"{a, b}"', /nor one as PostgreSQL prints it/],
  ["jsonb[]", '[{"a": 1, "a": 2}]', /repeats the key/],
  ["money", "1.005", /would be rounded/],
])("a column of %s does not take the JSON %s", async (type, json, reason) => {
  const database = await databaseWith(
    "postgres",
    `CREATE TABLE t AS SELECT '${json}'::json AS v; CREATE TABLE u (v ${type})`,
  );
  const source = type === "money" ? { query: "SELECT v::text FROM t" } : {};
  expect(await failureOf(between(database, database, source, { table: "u" }))).toMatch(reason);
});

describe.runIf(hasEngine("mariadb"))("between MySQL and MariaDB", () => {
  const PLACE = "ST_GeomFromText('GEOMETRYCOLLECTION(POINT(10 20))', 4326)";

  test("MySQL's types and collations find their nearest", async () => {
    const from = await databaseWith(
      "mysql",
      `CREATE TABLE t (s varchar(9) COLLATE utf8mb4_0900_ai_ci, cs varchar(9) COLLATE utf8mb4_0900_as_cs, j json, g geometrycollection, z decimal(6,2) zerofill, y year);
       INSERT INTO t VALUES ('Été', 'Été', '{"k": 18446744073709551615}', ${PLACE}, 1.5, 0)`,
    );
    const to = await databaseWith("mariadb");
    const { notes } = await succeeds(between(from, to));
    expect(await rowsIn(to)).toEqual(await rowsIn(from));
    expect(await to.query("SELECT s = 'ete', cs = 'été', ST_SRID(g) FROM t")).toEqual([["1", "0", "4326"]]);
    expect(notes.join()).toMatch(/lacks the collation utf8mb4_0900_ai_ci/);
    await expect(to.query("UPDATE t SET j = 'no document'")).rejects.toThrow(/constraint/i);
  });

  test("MariaDB's own types reach MySQL and PostgreSQL, from a table and from a query, and come back", async () => {
    const from = await databaseWith(
      "mariadb",
      `CREATE TABLE t (u uuid, a inet6, b inet4, d decimal(65,38), j json, s varchar(9) COLLATE utf8mb4_uca1400_ai_ci);
       INSERT INTO t VALUES ('123e4567-e89b-12d3-a456-426655440000', '2001:db8::1', '10.0.0.1', 1e-38, '{"k": [1]}', 'É')`,
    );
    for (const engine of ["mysql", "postgres", "mariadb"] as const) {
      const to = await databaseWith(engine);
      await succeeds(between(from, to));
      await succeeds(between(from, to, { query: "SELECT * FROM t" }, { table: "queried" }));
      await from.query(`CREATE TABLE ${engine} LIKE t`);
      await succeeds(between(to, from, {}, { table: engine }));
      for (const rows of [await rowsIn(to), await rowsIn(to, "queried"), await rowsIn(from, engine)])
        expect(rows).toEqual(await rowsIn(from));
      if (engine === "postgres") {
        expect(await to.query("SELECT pg_typeof(u), pg_typeof(a), pg_typeof(j) FROM queried")).toEqual([
          ["uuid", "inet", "json"],
        ]);
      } else {
        expect((await declarations(to, "collation_name")).at(-1)).toBe(
          engine === "mysql" ? "utf8mb4_0900_ai_ci" : "utf8mb4_uca1400_ai_ci",
        );
      }
      if (engine === "mysql")
        expect(await declarations(to)).toEqual([
          "char(36)",
          "varchar(49)",
          "varchar(49)",
          "longtext",
          "json",
          "varchar(9)",
        ]);
    }
  });
});
