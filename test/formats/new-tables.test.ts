import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { databaseWith, rowsIn } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { loading, manyLines, typesIn } from "./loading.ts";

const redos = ({ notes }: { notes: string[] }) => notes.filter((note) => note.startsWith("The load was started again"));

describe.each(["postgres", "mysql"] as const)("a new table in %s", (engine) => {
  const text =
    "id,zip,price,long,paid,day,at,version\n" +
    "1,00420,1.50,123456789012345678901234567890,TRUE,2024-02-29,2024-02-29T23:59:59.000001,1.1\n" +
    "2,+1,-20.00,1,false,,,1.10\n";

  test("gets types that keep every value", async () => {
    const to = await databaseWith(engine);
    await succeeds(loading({ "a.csv": text }, to));
    expect(Object.values(await typesIn(to))).toEqual(
      engine === "postgres"
        ? ["int8", "text", "numeric", "numeric", "bool", "date", "timestamp", "numeric"]
        : ["bigint", "longtext", "decimal(18,2)", "decimal(38,0)", "tinyint(1)", "date", "datetime(6)", "longtext"],
    );
    const [yes, no] = engine === "postgres" ? ["t", "f"] : ["1", "0"];
    expect(await rowsIn(to)).toEqual([
      ["1", "00420", "1.50", "123456789012345678901234567890", yes, "2024-02-29", "2024-02-29 23:59:59.000001", "1.1"],
      ["2", "+1", "-20.00", "1", no, null, null, "1.10"],
    ]);
  });

  test("takes printed floats in one go, though a late one has an exponent", async () => {
    const to = await databaseWith(engine);
    const report = await succeeds(loading({ "a.csv": `id,x\n${manyLines((id) => `${id},${id / 7}`)}0,9.3e-05\n` }, to));
    expect([redos(report), await to.query("SELECT id FROM t WHERE x = 0.000093")]).toEqual([[], [["0"]]]);
  });

  test("takes a late row that breaks the guess, with nothing dirty or changed", async () => {
    const to = await databaseWith(engine);
    const file = `id,code,amount\n${manyLines((id) => `${id},${id},${id}.5`)}30001,00420,0.125\n`;
    const report = await succeeds({ ...loading({ "a.csv": file }, to), splitSize: "200KB", dirty: { limit: 5 } });
    expect([report.rowsRead, report.rowsWritten, redos(report).length]).toEqual([30_001, 30_001, 1]);
    expect(await to.query("SELECT code, amount FROM t WHERE id = 30001")).toEqual([["00420", "0.125"]]);
    expect(await to.query("SELECT count(*), sum(id) FROM t")).toEqual([["30001", "450045001"]]);
  });
});

test("a guess that holds reads the file once", async () => {
  const to = await databaseWith("postgres");
  const report = await succeeds(loading({ "a.csv": `id,amount\n${manyLines((id) => `${id},${id / 8}`)}` }, to));
  expect([redos(report), await typesIn(to)]).toEqual([[], { id: "int8", amount: "numeric" }]);
});

test("inferTypes: false keeps text", async () => {
  const to = await databaseWith("postgres");
  await succeeds(loading({ "a.csv": "id,day\n1,2024-01-01\n" }, to, { csv: { inferTypes: false } }));
  expect(await typesIn(to)).toEqual({ id: "text", day: "text" });
});

test("a converted field is text, and a renamed one keeps its type", async () => {
  const to = await databaseWith("postgres");
  const fields = [
    { from: "phone", convert: [{ mask: { keepStart: 1 } }] },
    { from: "n", to: "count" },
  ];
  await succeeds({ ...loading({ "a.csv": "phone,n\n555123,1\n" }, to), mapping: { fields } });
  expect(await typesIn(to)).toEqual({ phone: "text", count: "int8" });
});

test("rows that are written directly are all looked at first", async () => {
  const to = await databaseWith("postgres", "CREATE TABLE t (id int, day date)");
  const file = `id,day\n${manyLines((id) => `${id},2024-01-02`)}30001,31/01/2024\n`;
  const report = await succeeds({ ...loading({ "a.csv": file }, to, {}, { staging: false }), splitSize: "200KB" });
  expect([redos(report), await to.query("SELECT count(*), max(day) FROM t")]).toEqual([[], [["30001", "2024-01-31"]]]);
});

describe.each(["", "CREATE TABLE t (id int, day date)"])("the order of day and month (%s)", (create) => {
  const early = `id,day\n${manyLines((id) => `${id},01/02/2024`)}`;
  const days = "SELECT DISTINCT day FROM t ORDER BY 1";

  test("is settled by the last row, even of a compressed file", async () => {
    const to = await databaseWith("postgres", create);
    await succeeds(loading({ "a.csv.gz": gzipSync(`${early}0,02/13/2024\n`) }, to));
    expect(await to.query(days)).toEqual([["2024-01-02"], ["2024-02-13"]]);
  });

  test("is not guessed when files disagree", async () => {
    const to = await databaseWith("postgres", create);
    const job = loading({ "a.csv": early.replace("\n", "\n0,13/02/2024\n") + "0,02/13/2024\n" }, to);
    if (create)
      expect(await failureOf(job)).toMatch(/line 3, column day: "01\/02\/2024" could be day first.*csv\.dateOrder/);
    else expect([(await succeeds(job)).rowsWritten, await typesIn(to)]).toEqual([30_002, { id: "int8", day: "text" }]);
  });

  test.each([{ dateOrder: "day-first" }, { dateFormats: { day: "dd/MM/yyyy" } }])("follows %j", async (csv) => {
    const to = await databaseWith("postgres", create);
    await succeeds(loading({ "a.csv": "id,day\n1,01/02/2024\n" }, to, { csv }));
    expect(await to.query(days)).toEqual([["2024-02-01"]]);
  });
});

test.each([
  [{ days: "dd/MM/yyyy" }, /dateFormats\.days names no column.*Did you mean "day"/],
  [{ day: "dd/mm/yyyy" }, /MM is the month/],
  [{ day: "dd/MM/yy" }, /two-digit year/],
])("dateFormats %j is refused", async (dateFormats, message) => {
  const job = loading({ "a.csv": "id,day\n1,01/02/2024\n" }, await databaseWith("postgres"), { csv: { dateFormats } });
  expect(await failureOf(job)).toMatch(message);
});

describe("the files of a folder", () => {
  test("are matched by name, whatever their order, case, codec or missing columns", async () => {
    const to = await databaseWith("postgres");
    const files = {
      "a.csv": "id,s\n1,a\n",
      "b.csv.gz": gzipSync("S;ID;n\nb;2;1,5\n"),
      "c.tsv": "id\n3\n",
      _metadata: "x",
    };
    await succeeds(loading(files, to));
    expect(await rowsIn(to)).toEqual([
      ["1", "a", null],
      ["2", "b", "1.5"],
      ["3", null, null],
    ]);
  });

  test("keep a column that only comes after a thousand of them", async () => {
    const to = await databaseWith("postgres");
    const files = Object.fromEntries(Array.from({ length: 1001 }, (_, id) => [`${1000 + id}.csv`, `id,s\n${id},a\n`]));
    await succeeds(loading({ ...files, "z.csv": "id,late\n-1,kept\n" }, to));
    expect(await to.query("SELECT count(*), max(late) FROM t")).toEqual([["1002", "kept"]]);
  });
});
