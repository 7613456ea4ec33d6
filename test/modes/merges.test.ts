import { describe, expect, it } from "vitest";
import { numbers, runDirty } from "../dirty/support.ts";
import { between, databaseWith, ENGINES, quoteName, rowsIn, SERVERS } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { expectCounts, fromCsv, linesOf } from "./support.ts";

const NOTES = `CREATE TABLE t (id int PRIMARY KEY, v varchar(9), note varchar(9) DEFAULT 'fresh');
  INSERT INTO t VALUES (1, 'old', 'kept'), (2, 'old', 'kept');`;
const TOLERANT = { dirty: { limit: 100 } };

describe.for(SERVERS)("merging into %s", (engine) => {
  describe.for(["ample", "tiny, in a Lambda"] as const)("with deadlines %s", (pace) => {
    it.for([
      ["ignore", ["1,old,kept", "2,old,kept", "3,c,fresh"], 1, 3],
      ["update", ["1,old,kept", "2,bb,kept", "3,cc,fresh"], 2, 2],
      ["replace", ["1,old,kept", "2,bb,fresh", "3,cc,fresh"], 2, 2],
    ] as const)("does what %s says, and no row is deleted", async ([onConflict, lines, written, skipped]) => {
      const to = await databaseWith(
        engine,
        `${NOTES} CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO child VALUES (2)`,
      );
      const { report } = await runDirty(fromCsv("id,v\n2,b\n3,c\n2,bb\n3,cc\n", to, { onConflict }), pace);
      expectCounts(report, written, skipped);
      expect(await linesOf(to)).toEqual(lines);
      expect(await linesOf(to, "child")).toEqual(["2"]);
      expect(await to.tables()).toEqual(["child", "t"]);
    });
  });

  it("counts a row that changes nothing as written, and merges after a partial clear", async () => {
    const to = await databaseWith(engine, `${NOTES} INSERT INTO t VALUES (3, 'old', 'kept')`);
    const job = fromCsv("id,v\n1,old\n2,b\n", to, { onConflict: "update", clear: { where: "id > 1" } });
    expectCounts(await succeeds(job), 2);
    expect(await linesOf(to)).toEqual(["1,old,kept", "2,b,fresh"]);
  });

  it("rejects what breaks another unique index or has no key, and touches no other row", async () => {
    const to = await databaseWith(
      engine,
      `CREATE TABLE t (code int UNIQUE, email varchar(9) UNIQUE, n int CHECK (n > 0));
       INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 1)`,
    );
    const text = "code,email,n\n1,a,-1\n1,a,2\n2,c,2\n4,c,2\n,z,2\n5,e,2\n6,e,2\n";
    const { report, dirty } = await runDirty(fromCsv(text, to, { onConflict: "update", key: "Code" }, TOLERANT));
    expectCounts(report, 2, 1, 4);
    expect(await linesOf(to)).toEqual(["1,a,2", "2,b,1", "3,c,1", "6,e,2"]);
    expect(dirty.map(({ column }) => column)).toEqual(["code", "email", "email", "email"]);
  });

  it("does not judge a row that it ignores", async () => {
    const to = await databaseWith(
      engine,
      "CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0)); INSERT INTO t VALUES (1, 1)",
    );
    const { report } = await runDirty(fromCsv("id,n\n1,-1\n2,-1\n3,3\n", to, { onConflict: "ignore" }, TOLERANT));
    expectCounts(report, 1, 1, 1);
    expect(await linesOf(to)).toEqual(["1,1", "3,3"]);
  });

  it("compares keys by the table's collation, and keeps its spelling", async () => {
    const column =
      engine === "postgres"
        ? "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false); CREATE TABLE t (k text COLLATE loose"
        : "CREATE TABLE t (k varchar(9) COLLATE utf8mb4_general_ci";
    const to = await databaseWith(engine, `${column} PRIMARY KEY, n int); INSERT INTO t VALUES ('Ab', 0)`);
    expectCounts(await succeeds(fromCsv("k,n\nAB,1\nab,2\n", to, { onConflict: "update" })), 1, 1);
    expect(await linesOf(to)).toEqual(["Ab,2"]);
  });

  it("skips the taken keys of a table that is all key", async () => {
    const to = await databaseWith(
      engine,
      "CREATE TABLE t (a int, b int, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 1)",
    );
    expectCounts(await succeeds(fromCsv("a,b\n1,1\n2,1\n2,1\n", to, { onConflict: "replace" })), 1, 2);
    expect(await linesOf(to)).toEqual(["1,1", "2,1"]);
  });

  it("keeps a replaced row's number, and never cascades an update", async () => {
    const counter = engine === "postgres" ? "serial" : "int AUTO_INCREMENT";
    const to = await databaseWith(
      engine,
      `CREATE TABLE t (id ${counter} PRIMARY KEY, email varchar(9) UNIQUE, code varchar(9) UNIQUE);
       CREATE TABLE child (code varchar(9), FOREIGN KEY (code) REFERENCES t (code) ON UPDATE CASCADE);
       INSERT INTO t (email, code) VALUES ('a', 'x'), ('b', 'y'); INSERT INTO child VALUES ('x')`,
    );
    const job = fromCsv("email,code\na,X\nb,z\n", to, { onConflict: "replace", key: ["email"] });
    expect(await failureOf(job)).toMatch(/would change code, to which rows of child refer/);
    expectCounts(await succeeds({ ...job, ...TOLERANT }), 1, 0, 1);
    expect(await linesOf(to)).toEqual(["1,a,x", "2,b,z"]);
    expect(await linesOf(to, "child")).toEqual(["x"]);
  });

  it.for([true, false])("leaves the table's counter past the merged ids; staging %s", async (staging) => {
    const counter = engine === "postgres" ? "GENERATED ALWAYS AS IDENTITY" : "AUTO_INCREMENT";
    const to = await databaseWith(engine, `CREATE TABLE t (id int ${counter} PRIMARY KEY, n int)`);
    expectCounts(await succeeds(fromCsv("id,n\n4,1\n70,1\n", to, { onConflict: "update", staging })), 2);
    await to.query("INSERT INTO t (n) VALUES (2)");
    expect(await to.query("SELECT n FROM t WHERE id > 70")).toEqual([["2"]]);
  });

  it("refuses a key that is missing, unknown, unwritten or not unique", async () => {
    const to = await databaseWith(engine, "CREATE TABLE t (a int, b int, c int UNIQUE)");
    const refusal = (destination: object) =>
      failureOf(fromCsv("a,b\n1,1\n", to, { onConflict: "update", ...destination }));
    expect(await refusal({})).toMatch(/t has no primary key.*destination\.key/);
    expect(await refusal({ table: "fresh" })).toMatch(/has no primary key/);
    expect(await refusal({ key: "d" })).toMatch(/names d, but t has \(a, b, c\)/);
    expect(await refusal({ key: "c" })).toMatch(/column c, which the job does not write/);
    expect(await refusal({ key: "a" })).toMatch(/No unique index of t covers/);
    expect(await to.tables()).toEqual(["t"]);
  });

  it("merges awkward names, and leaves generated columns to the table", async () => {
    const [from, to] = [await databaseWith(engine), await databaseWith(engine)];
    const [order, odd, why] = ["Order", 'q"t`.x y', "why?"].map((name) => quoteName(to, name));
    const create = `CREATE TABLE t (${order} int PRIMARY KEY, ${odd} int, ${why} int GENERATED ALWAYS AS (${odd} * 2) STORED)`;
    await from.query(`${create}; INSERT INTO t (${order}, ${odd}) VALUES (1, 5), (2, 6)`);
    await to.query(`${create}; INSERT INTO t (${order}, ${odd}) VALUES (1, 0)`);
    expectCounts(await succeeds(between(from, to, {}, { onConflict: "replace" })), 2);
    expect(await linesOf(to)).toEqual(["1,5,10", "2,6,12"]);
  });

  it("picks the same winners from a table, however its rows lie", async () => {
    const results = [];
    for (const rows of ["(1, 7, 'a'), (9, 7, 'b'), (10, 7, 'c')", "(10, 7, 'c'), (1, 7, 'a'), (9, 7, 'b')"]) {
      const from = await databaseWith(
        engine,
        `CREATE TABLE t (id int PRIMARY KEY, k int, v text); CREATE TABLE u (id int, k int, v text);
         INSERT INTO t VALUES ${rows}; INSERT INTO u VALUES ${rows}`,
      );
      const to = await databaseWith(engine);
      expectCounts(await succeeds(between(from, to, { tables: ["*"] }, { onConflict: "update", key: "k" })), 2, 4);
      expect(await linesOf(to)).toEqual(["10,7,c"]);
      results.push(await rowsIn(to, "u"));
    }
    expect(results[0]).toEqual(results[1]);
  });
});

describe.for(ENGINES)("duplicate keys in a file of many splits, into %s", (engine) => {
  const text = `id,v\n${numbers(3000)
    .map((line) => `${line % 100},${line}\n`)
    .join("")}`;

  it.for([
    ["update", "an existing", 2901],
    ["update", "a new", 2901],
    ["dirty", "an existing", 1],
    ["dirty", "a new", 1],
  ] as const)("%s into %s table", async ([onConflict, kind, least]) => {
    const to = await databaseWith(engine, kind === "a new" ? undefined : "CREATE TABLE t (id int PRIMARY KEY, v int)");
    const more = { splitSize: "8KB", concurrency: 3, dirty: { limit: onConflict === "dirty" ? 2900 : 0 } };
    const report = await succeeds(fromCsv(text, to, { onConflict, key: "id" }, more));
    expect(report.splits.total).toBeGreaterThan(2);
    expectCounts(report, 100, onConflict === "dirty" ? 0 : 2900, more.dirty.limit);
    const winners = (await rowsIn(to)).map(([, line]) => Number(line)).sort((a, b) => a - b);
    expect(winners).toEqual(numbers(100).map((step) => least + step - 1));
    await expect(to.query("INSERT INTO t VALUES ('1', '0')")).rejects.toThrow(/duplicate/i);
  });
});

describe("merging into PostgreSQL", () => {
  it("inserts into an identity that is always generated, and rejects a change to it", async () => {
    const to = await databaseWith(
      "postgres",
      `CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email text UNIQUE, n int);
       INSERT INTO t (email, n) VALUES ('a', 0), ('b', 0)`,
    );
    const job = fromCsv("id,email,n\n1,a,1\n9,b,1\n70,c,1\n", to, { onConflict: "update", key: "email" }, TOLERANT);
    expectCounts(await succeeds(job), 2, 0, 1);
    expectCounts(await succeeds(fromCsv("id,n\n2,2\n", to, { onConflict: "update" })), 1);
    expect(await linesOf(to)).toEqual(["1,a,1", "2,b,2", "70,c,1"]);
  });

  it("merges into partitions, firing for each row only the trigger of what happens to it", async () => {
    const to = await databaseWith(
      "postgres",
      `CREATE TABLE t (id int PRIMARY KEY, n int) PARTITION BY RANGE (id); CREATE TABLE log (id int, what text);
       CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF t DEFAULT;
       INSERT INTO t VALUES (1, 0);
       CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
         IF NEW.n < 0 THEN RETURN NULL; END IF; INSERT INTO log VALUES (NEW.id, TG_OP); RETURN NEW; END';
       CREATE TRIGGER note BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION note()`,
    );
    expectCounts(await succeeds(fromCsv("id,n\n1,1\n20,1\n", to, { onConflict: "update" })), 2);
    expect(await failureOf(fromCsv("id,n\n2,-1\n", to, { onConflict: "update" }))).toMatch(/t took 0 of the 1 rows/);
    const swallowed = fromCsv("id,n\n1,-1\n20,2\n", to, { onConflict: "update" }, { retries: { split: 0 } });
    expect(await failureOf(swallowed)).toMatch(/t took 1 of the 2 rows.*trigger/);
    expect(await linesOf(to)).toEqual(["1,1", "20,1"]);
    expect(await linesOf(to, "log")).toEqual(["1,UPDATE", "20,INSERT"]);
  });

  it("merges into a table that has a rule", async () => {
    const to = await databaseWith("postgres", `${NOTES} CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING`);
    expectCounts(await succeeds(fromCsv("id,v\n2,b\n3,c\n", to, { onConflict: "update" })), 2);
    expect(await linesOf(to)).toEqual(["1,old,kept", "2,b,kept", "3,c,fresh"]);
  });

  it("judges an updated row by the values that it keeps", async () => {
    const to = await databaseWith(
      "postgres",
      "CREATE TABLE t (id int PRIMARY KEY, n int, most int DEFAULT 5, CHECK (n <= most)); INSERT INTO t VALUES (1, 0, 9), (2, 0, 1)",
    );
    expectCounts(
      await succeeds(fromCsv("id,n\n1,8\n2,3\n3,3\n4,8\n", to, { onConflict: "update" }, TOLERANT)),
      2,
      0,
      2,
    );
    expect(await linesOf(to)).toEqual(["1,8,9", "2,0,1", "3,3,5"]);
  });
});
