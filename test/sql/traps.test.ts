import { describe, expect, test } from "vitest";
import { prepareLoad } from "../conformance/staging.ts";
import { failure } from "../files/harness.ts";
import {
  between,
  databaseWith,
  ENGINES,
  insertRows,
  numberedRows,
  present,
  rowsIn,
  SERVERS,
} from "../support/databases.ts";
import { failureOf, runJob, succeeds } from "../support/run-job.ts";

const TWO_ROWS = "CREATE TABLE t (id int, s text); INSERT INTO t VALUES (1, 'a'), (2, 'b')";
const twoRows = () => databaseWith("postgres", TWO_ROWS);
const OLD = [["9", "old"]];
const withOldRow = (columns: string) => `CREATE TABLE t (${columns}); INSERT INTO t VALUES (9, 'old');`;

describe.each(ENGINES)("loading %s", (engine) => {
  test("narrows a batch that the server refuses down to its row and column", async () => {
    // Only the server can judge these: an address, and a character outside the column's set.
    const [type, good, bad] =
      engine === "postgres" ? ["inet", "::1", "nowhere"] : ["text CHARACTER SET latin1", "é", "𠮷"];
    const from = await databaseWith("postgres", "CREATE TABLE t (id int PRIMARY KEY, a text, b text)");
    await insertRows(
      from,
      "t",
      numberedRows(3000).map(([id]) => [id!, good, id === "1234" ? bad : good]),
    );
    const to = await databaseWith(engine, `CREATE TABLE t (id int, a ${type}, b ${type})`);
    const { error, errorKind } = await runJob(between(from, to));
    expect(error).toMatch(/^Table t, row \(id = 1234\), column b: /);
    expect(error).not.toContain("_ferryline");
    expect(errorKind).toBe("data");
    expect(await rowsIn(to)).toEqual([]);
    expect(await to.tables()).toEqual(["t"]);
  });

  test("keeps an id of 0, and leaves computed columns to the table", async () => {
    const from = await databaseWith(
      "postgres",
      "CREATE TABLE t (id int, twice int); INSERT INTO t VALUES (0, 5), (70, 5)",
    );
    const id = engine === "postgres" ? "GENERATED ALWAYS AS IDENTITY" : "AUTO_INCREMENT";
    const to = await databaseWith(
      engine,
      `CREATE TABLE t (id int ${id} PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * 6) STORED)`,
    );
    await succeeds(between(from, to));
    expect(await rowsIn(to)).toEqual([
      ["0", "12"],
      ["70", "12"],
    ]);
  });
});

describe.each(SERVERS)("an existing table of %s", (engine) => {
  const isPostgres = engine === "postgres";

  test.each([
    ["a duplicate key", "id int, s varchar(9) UNIQUE", "(1, 'same'), (2, 'same')", /duplicate.*same/i],
    ["a broken check", "id int, s text, CONSTRAINT positive CHECK (id > 0)", "(-1, 'a')", /positive/],
    ["a missing parent", "id int, s text, CONSTRAINT known FOREIGN KEY (id) REFERENCES p (id)", "(1, 'a')", /known/],
    ["a NULL where none may be", "id int, s text NOT NULL", "(1, NULL)", /column s: .*NULL/],
  ])("keeps the rows that were to be cleared after %s", async (_, columns, values, reason) => {
    const from = await databaseWith("postgres", `CREATE TABLE t (id int, s text); INSERT INTO t VALUES ${values}`);
    const to = await databaseWith(
      engine,
      `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (9); ${withOldRow(columns)}`,
    );
    const { error, errorKind } = await runJob(between(from, to, {}, { clear: "all" }));
    expect(error).toMatch(/^Table t\b/);
    expect(error).toMatch(reason);
    expect(errorKind).toBe("data");
    expect(await rowsIn(to)).toEqual(OLD);
    expect(await to.tables()).toEqual(["p", "t"]);
  });

  test("gives a broken check as the rows' fault when the server publishes on its own", async () => {
    const to = await databaseWith(engine, withOldRow("id int, s text, CONSTRAINT positive CHECK (id > 0)"));
    const place = { link: { url: to.url }, destination: (table: string) => ({ table, clear: "all" }) };
    const load = await prepareLoad(place, "t", ["id", "s"], Date.now() + 3_600_000);
    await expect(load.publish([await load.write(0, [["-1", "a"]])])).rejects.toMatchObject(
      failure("data", /^Table t: .*positive/),
    );
    expect(await rowsIn(to)).toEqual(OLD);
  });

  test.each(["CASCADE", "SET NULL"])("is not cleared when a child has ON DELETE %s", async (action) => {
    const child = `CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id) ON DELETE ${action}); INSERT INTO child VALUES (9)`;
    const [from, to] = await Promise.all([
      twoRows(),
      databaseWith(engine, withOldRow("id int PRIMARY KEY, s text") + child),
    ]);
    for (const clear of ["all", { where: "id = 9" }]) {
      expect(await failureOf(between(from, to, {}, { clear }))).toMatch(/t cannot be cleared safely: .* rows of child/);
    }
    expect(await rowsIn(to, "child")).toEqual([["9"]]);
  });

  test("keeps its views, triggers and foreign keys", async () => {
    const trigger = isPostgres
      ? `CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.s = upper(NEW.s); RETURN NEW; END';
         CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shout()`
      : "CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW SET NEW.s = upper(NEW.s)";
    const to = await databaseWith(
      engine,
      `${withOldRow("id int PRIMARY KEY, s text")} CREATE VIEW v AS SELECT s FROM t;
       CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id)); ${trigger}`,
    );
    await succeeds(between(await twoRows(), to, {}, { clear: "all" }));
    expect(await rowsIn(to, "v")).toEqual([["A"], ["B"]]);
    await to.query("INSERT INTO child VALUES (1)");
    await expect(to.query("INSERT INTO child VALUES (9)")).rejects.toThrow(/foreign key/);
  });

  test("is not wiped by an empty source, unless the job allows it", async () => {
    const [from, to] = await Promise.all([twoRows(), databaseWith(engine, withOldRow("id int, s text"))]);
    const job = (allowEmpty: boolean) => between(from, to, { where: "id > 2" }, { clear: "all", allowEmpty });
    expect(await failureOf(job(false))).toMatch(/gave no rows.*allowEmpty/);
    expect(await rowsIn(to)).toEqual(OLD);
    await succeeds(job(true));
    expect(await rowsIn(to)).toEqual([]);
  });

  test("is refused as its own source, however it is spelt", async () => {
    const database = await databaseWith(engine, withOldRow("id int, s text"));
    const respelt = {
      link: database.url.replace("127.0.0.1", "localhost"),
      table: `${isPostgres ? "public" : database.name}.t`,
    };
    for (const destination of [{}, respelt]) {
      const message = await failureOf(between(database, database, {}, { ...destination, clear: "all" }));
      expect(message).toMatch(/is the source t itself/);
    }
    expect(await rowsIn(database)).toEqual(OLD);
  });

  test("is refused when its columns do not match the source's", async () => {
    const to = await databaseWith(
      engine,
      "CREATE TABLE t (id int); CREATE TABLE u (id int, s text, more int NOT NULL)",
    );
    const from = await twoRows();
    expect(await failureOf(between(from, to))).toMatch(/column s of t matches no column/);
    expect(await failureOf(between(from, to, {}, { table: "u" }))).toMatch(/column more of u is NOT NULL/);
  });
});

test.each(present("mysql", "mariadb"))("a MyISAM table of %s is refused", async (engine) => {
  const to = await databaseWith(engine, "CREATE TABLE t (id int, s text) ENGINE = MyISAM");
  expect(await failureOf(between(await twoRows(), to))).toMatch(/MyISAM.*ENGINE = InnoDB/);
  expect(await to.tables()).toEqual(["t"]);
});

test("keys that differ only in case stay apart in a new MySQL table, and fail one that ignores case", async () => {
  const from = await databaseWith(
    "mysql",
    "CREATE TABLE t (k varchar(9) COLLATE utf8mb4_bin PRIMARY KEY); INSERT INTO t VALUES ('a'), ('A')",
  );
  const to = await databaseWith("mysql", "CREATE TABLE t (k varchar(9) PRIMARY KEY)");
  expect(await failureOf(between(from, to))).toMatch(/^Table t, row .* duplicate key/);
  await succeeds(between(from, to, {}, { table: "fresh" }));
  expect(await rowsIn(to, "fresh")).toEqual([["A"], ["a"]]);
});

describe("PostgreSQL", () => {
  const swallowing = (event: string) => `${withOldRow("id int, s text")}
    CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER swallow BEFORE ${event} EXECUTE FUNCTION swallow()`;

  test("publishes nothing when a trigger swallows rows", async () => {
    const to = await databaseWith("postgres", swallowing("INSERT ON t FOR EACH ROW WHEN (NEW.id = 2)"));
    expect(await failureOf(between(await twoRows(), to, {}, { clear: "all" }))).toMatch(
      /took 1 of the 2 rows.*trigger/,
    );
    expect(await rowsIn(to)).toEqual(OLD);
  });

  test("does not clear a table whose heirs would lose rows with it", async () => {
    const to = await databaseWith(
      "postgres",
      "CREATE TABLE t (id int, s text); CREATE TABLE kid () INHERITS (t); INSERT INTO kid VALUES (9, 'old')",
    );
    expect(await failureOf(between(await twoRows(), to, {}, { clear: "all" }))).toMatch(
      /cannot be cleared safely.*kid/,
    );
    expect(await rowsIn(to, "kid")).toEqual(OLD);
  });

  test("copies inherited and partitioned rows once, and loads a partitioned table", async () => {
    const partitioned = `CREATE TABLE pt (id int) PARTITION BY RANGE (id);
      CREATE TABLE pt_lo PARTITION OF pt FOR VALUES FROM (0) TO (10); CREATE TABLE pt_rest PARTITION OF pt DEFAULT;`;
    const from = await databaseWith(
      "postgres",
      `${partitioned} INSERT INTO pt VALUES (3), (30); CREATE TABLE base (id int); CREATE TABLE kid () INHERITS (base);
       INSERT INTO base VALUES (1); INSERT INTO kid VALUES (2)`,
    );
    const to = await databaseWith("postgres", `${partitioned} INSERT INTO pt VALUES (4)`);
    expect(
      await succeeds({ ...between(from, to, { tables: ["*"] }, { clear: "all" }), splitSize: "1KB" }),
    ).toMatchObject({ rowsWritten: 4 });
    expect((await to.query("SELECT * FROM ONLY base, kid, pt_lo, pt_rest")).flat()).toEqual(["1", "2", "3", "30"]);
  });
});
