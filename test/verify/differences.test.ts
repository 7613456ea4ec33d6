import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { between, databaseWith, present } from "../support/databases.ts";
import { tempFolder, type Engine } from "../testbed/index.ts";
import { loaded, MATCH, Verifier } from "./support.ts";

const KEYED = "CREATE TABLE t (id int PRIMARY KEY, a varchar(20), b varchar(20))";
const ROWS = "INSERT INTO t VALUES (1, 'one', 'x'), (2, 'two', ''), (3, 'three', NULL), (4, 'four', 'y')";

async function ends(source: Engine = "postgres", sql = `${KEYED}; ${ROWS}`, made?: string) {
  return [await databaseWith(source, sql), await databaseWith("postgres", made)] as const;
}

function storedText(home: string): string {
  const entries = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join();
}

describe.each(present("postgres", "mysql"))("from %s", (engine) => {
  it("names missing, extra and changed keys, and tells NULL from empty", async () => {
    const [from, to] = await ends(engine);
    const job = await loaded(between(from, to));
    expect(await job.verify()).toMatchObject({ kind: "verify", status: "succeeded", rowsRead: 4, rowsWritten: 0 });

    await to.query("DELETE FROM t WHERE id = 1; UPDATE t SET b = NULL WHERE id = 2; INSERT INTO t VALUES (10, 'ten')");
    const report = await job.verify();

    expect(report).toMatchObject({
      status: "failed",
      resumable: false,
      error: "t differs from its source: 1 missing, 1 extra, 1 changed.",
    });
    expect(report.verification!.tables[0]!.differences).toEqual([
      { kind: "missing", key: { id: "1" } },
      { kind: "changed", key: { id: "2" }, columns: [{ name: "b", source: "", destination: null }] },
      { kind: "extra", key: { id: "10" } },
    ]);
    expect(await job.service.status(report.runId)).toEqual(report);
    const scratch = join(job.home, "scratch", report.runId);
    expect(existsSync(scratch) ? readdirSync(scratch) : []).toEqual([]);
  });

  it("counts duplicates and sees swapped values with no key", async () => {
    const [from, to] = await ends(
      engine,
      "CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 2), (3, 4), (5, 5), (5, 5), (6, 6)",
    );
    const job = await loaded(between(from, to));
    await to.query(
      "UPDATE t SET b = 6 - b WHERE a < 5; DELETE FROM t WHERE a = 5; INSERT INTO t VALUES (6, 6), (6, 6)",
    );

    const table = await job.table();

    expect(table).toMatchObject({ sourceRows: 5, destinationRows: 5, missing: 4, extra: 4, changed: 0 });
    expect(table.differences).toContainEqual({ kind: "missing", row: { a: "5", b: "5" }, times: 2 });
    expect(table.differences).toContainEqual({ kind: "extra", row: { a: "1", b: "4" } });
  });

  it("honours the mapping, and neither shows nor stores what it masks or excludes", async () => {
    const [from, to] = await ends(engine, `${KEYED}; INSERT INTO t VALUES (1, 'raw-secret', 'left-behind')`);
    const fields = [
      { from: "a", to: "masked", convert: [{ mask: { keepStart: 1 } }] },
      { value: "${timestamp()}", to: "loaded_at" },
      { value: "", to: "token", convert: [{ expression: "CommonUtils.randomUUID()" }] },
      { sql: "now()", to: "seen" },
      { value: "eu", to: "region" },
    ];
    const job = await loaded({ ...between(from, to), mapping: { fields, exclude: ["b"] } });
    expect(await job.table()).toMatchObject({
      ...MATCH,
      notes: ["loaded_at", "token", "seen"].map((name) => expect.stringContaining(name)),
    });

    await to.query("UPDATE t SET masked = 'raw-secret', region = 'us'");

    expect((await job.table()).differences[0]!.columns).toEqual([
      { name: "masked", source: "(hidden)", destination: "(hidden)" },
      { name: "region", source: "eu", destination: "us" },
    ]);
    expect(storedText(job.home)).not.toMatch(/raw-secret|left-behind/);
    expect(await job.table({ ignore: ["t.masked", "region"] })).toMatchObject(MATCH);
  });
});

it("lists only the first differences when all differ, and shows where long values part", async () => {
  const [from, to] = await ends(
    "postgres",
    "CREATE TABLE t (id int PRIMARY KEY, a text); INSERT INTO t SELECT g, repeat('x', 300) || g FROM generate_series(1, 6000) g",
  );
  const job = await loaded(between(from, to));
  await to.query("UPDATE t SET a = a || '!'");

  const table = await job.table();

  expect(table).toMatchObject({ changed: 6000, missing: 0, extra: 0, exact: true, differences: { length: 100 } });
  const { key, columns } = table.differences[0]!;
  expect(columns![0]!.destination).toMatch(new RegExp(`^…x{30,40}${key!.id}!$`));
});

it("finds one changed character far into a split", async () => {
  const [from, to] = await ends(
    "postgres",
    "CREATE TABLE t AS SELECT g AS id, 'note' AS a FROM generate_series(1, 300000) g; ANALYZE t",
  );
  const job = await loaded({ ...between(from, to), splitSize: "32MB", concurrency: 1 });
  await to.query("UPDATE t SET a = 'nose' WHERE id = 290000");

  expect((await job.table()).differences).toEqual([
    { kind: "extra", row: { id: "290000", a: "nose" } },
    { kind: "missing", row: { id: "290000", a: "note" } },
  ]);
});

it("goes through a whole database, and reports a table that is gone", async () => {
  const [from, to] = await ends(
    "mysql",
    `${KEYED}; ${ROWS}; CREATE TABLE u (n int); CREATE TABLE v (n int); INSERT INTO v VALUES (7)`,
  );
  const job = await loaded(between(from, to, { tables: ["*"] }, { rename: { prefix: "old_" } }));
  await to.query("DROP TABLE old_u, old_v");

  const { verification, error } = await job.verify();

  expect(error).toBe("old_u differs from its source: it does not exist. So does 1 other table.");
  expect(verification!.tables).toMatchObject([
    MATCH,
    { matches: false },
    { missing: 1, differences: [{ row: { n: "7" } }] },
  ]);
  expect(await to.tables()).toEqual(["old_t"]);
});

describe("rows that the job does not own", () => {
  const OTHERS = `${KEYED}; INSERT INTO t VALUES (50, 'other', 'z')`;

  it.each([
    ["appends", {}, {}],
    ["merges", {}, { onConflict: "update" }],
    ["has where", { where: "id < 4" }, {}],
    ["has a cursor", { cursor: "id" }, {}],
  ])("are no difference when it %s, but its own still are", async (_, source, destination) => {
    const [from, to] = await ends("postgres", undefined, OTHERS);
    const job = await loaded(between(from, to, source, destination));
    expect(await job.table()).toMatchObject({ ...MATCH, expected: "contained", others: 1 });

    await to.query("DELETE FROM t WHERE id = 1; UPDATE t SET a = 'TWO' WHERE id = 2");
    expect(await job.table()).toMatchObject({ missing: 1, changed: 1, extra: 0, others: 1 });
  });

  it("are extra in a table that was empty, unless they are allowed", async () => {
    const [from, to] = await ends("postgres", undefined, KEYED);
    const job = await loaded(between(from, to));
    await to.query("INSERT INTO t VALUES (50)");

    expect(await job.table()).toMatchObject({ expected: "equal", extra: 1 });
    expect(await job.table({ allowExtra: true })).toMatchObject(MATCH);
  });

  it("are those that clear.where leaves, among which the job's own are found too", async () => {
    const [from, to] = await ends("postgres", undefined, OTHERS);
    const job = await loaded(between(from, to, {}, { clear: { where: "b IN ('x', 'y')" } }));
    expect(await job.table()).toMatchObject(MATCH);

    await to.query("INSERT INTO t VALUES (60, 'stray', 'x'); DELETE FROM t WHERE id = 3");
    expect((await job.table()).differences).toEqual([
      { kind: "missing", key: { id: "3" } },
      { kind: "extra", key: { id: "60" } },
    ]);
  });
});

describe("from a file", () => {
  const TYPED = "CREATE TABLE t (id int PRIMARY KEY, n numeric(4, 1) CHECK (n >= 0))";
  async function fromFile(text: string, destination: object, more: object) {
    const [path, to] = [join(tempFolder(), "t.csv"), await databaseWith("postgres", TYPED)];
    writeFileSync(path, text);
    return {
      to,
      job: new Verifier({ source: { link: path }, destination: { link: to.url, ...destination }, ...more }),
    };
  }

  it("excuses the rows that were dirty, and no others", async () => {
    const { to, job } = await fromFile(
      "id,n\n1,1.50\n2,many\n3,-1\n1,9\n4,2\n5,6,7\n",
      { verify: true },
      { dirty: { limit: 10 } },
    );
    expect(await job.load()).toMatchObject({ rowsWritten: 2, rowsDirty: 4, verification: { matches: true } });
    expect(await job.table()).toMatchObject({ ...MATCH, dirty: 4, sourceRows: 6, destinationRows: 2 });

    await to.query("DELETE FROM t WHERE id = 4");
    expect((await job.table()).differences).toEqual([{ kind: "missing", key: { id: "4" } }]);
  });

  it("names a row that cannot be loaded where none may be dirty", async () => {
    const { job } = await fromFile("id,n\n2,many\n", {}, {});
    expect((await job.table()).differences).toEqual([{ kind: "missing", key: { id: "2" } }]);
  });

  it("honours lossy choices, and takes one row for each merged key", async () => {
    const { job } = await fromFile(
      "id,n\n1,1\n1,1.26\n",
      { onConflict: "update", verify: true },
      { lossy: { round: true } },
    );
    await job.load();
    expect(await job.table()).toMatchObject(MATCH);
  });
});

it.each(["t.csv", "parts/"])("reads the export %s back", async (path) => {
  const [from, folder] = [await databaseWith("mysql", `${KEYED}; ${ROWS}`), tempFolder()];
  const job = await loaded({ source: { link: from.url, table: "t" }, destination: { link: `${folder}/`, path } });
  const file = join(
    folder,
    readdirSync(folder, { recursive: true, encoding: "utf8" }).find((name) => name.endsWith(".csv"))!,
  );
  writeFileSync(join(file, "../unrelated.csv"), "x\n1\n");
  expect(await job.table()).toMatchObject(MATCH);

  writeFileSync(file, readFileSync(file, "utf8").replace("three", "threw"));
  expect((await job.table()).differences).toEqual([
    { kind: "changed", key: { id: "3" }, columns: [{ name: "a", source: "three", destination: "threw" }] },
  ]);
});

it.each([
  ["t.tsv", {}],
  ["t.csv.gz", { header: false, delimiter: "||", nullText: "NULL", encoding: "utf-16le" }],
])("reads %s back as it was written: %j", async (path, csv) => {
  const from = await databaseWith("postgres", `${KEYED}; ${ROWS}; INSERT INTO t VALUES (5, ' 1,5; ', 'NULL')`);
  const job = await loaded({
    source: { link: from.url, table: "t" },
    destination: { link: `${tempFolder()}/`, path, csv },
  });
  expect(await job.table()).toMatchObject({ ...MATCH, destinationRows: 5 });
});

it("reads a file with the notation and types that its load inferred", async () => {
  const [path, to] = [join(tempFolder(), "t.csv"), await databaseWith("postgres")];
  writeFileSync(path, "id;price;day\n1;1,50;01/02/2024\n2;20,25;13/02/2024\n");
  const job = await loaded({ source: { link: path }, destination: { link: to.url, verify: true } });
  expect(await to.query("SELECT price, day FROM t WHERE id = 1")).toEqual([["1.50", "2024-02-01"]]);
  expect(await job.table()).toMatchObject(MATCH);
});
