import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import type { Batch, Reject } from "../../lib/contracts/rows.ts";
import type { Column } from "../../lib/contracts/schema.ts";
import { csvReadingOf } from "../../lib/formats/csv/read-back.ts";
import { scanAnyDialect } from "../../lib/formats/csv/scan-any.ts";
import { scan } from "../../lib/formats/csv/scan.ts";
import { formatToWrite } from "../../lib/formats/formats.ts";
import type { CsvReading, CsvWriting } from "../../lib/job/formats/csv.ts";
import { FileSource } from "../../lib/connectors/files/source.ts";
import { batchOf } from "../../lib/rows/batch.ts";
import {
  collect,
  failure,
  localStore,
  memoryFile,
  putAll,
  readCsv,
  readSource,
  rowsOf,
  sizing,
} from "../files/harness.ts";
import { refusalOf } from "../job/resolving.ts";

type Row = (string | null)[];
const COLUMNS = ["a", "b"].map((name): Column => ({ name, type: { kind: "text" }, nullable: true }));

async function write(rows: Row[], csv: CsvWriting, { path = "a.csv", columns = COLUMNS } = {}) {
  const rejects: Reject[] = [];
  async function* batches() {
    yield batchOf(rows, columns.length);
  }
  const chunks = formatToWrite({ path, csv }).encode(columns, batches(), {
    reject: async (row) => void rejects.push(row),
  });
  return { bytes: Buffer.concat(await collect(chunks)), rejects };
}

describe("reading", () => {
  test.each<[CsvReading, string, Row[]]>([
    [{ delimiter: "||" }, 'a||b\nx|y||"||"\n', [["x|y", "||"]]],
    [{ delimiter: "§" }, "a§b\n¦§\n", [["¦", null]]],
    [{ delimiter: " " }, "a b\nx \n", [["x", null]]],
    [{ delimiter: "\x01", lineSeparator: "~\n" }, "a\x01b~\nup\ndown\x01~~\n", [["up\ndown", "~"]]],
    [{ quote: "'" }, `a,b\n'x,''y',"z\n`, [["x,'y", '"z']]],
    [{ quote: "" }, 'a,b\n"x,y"\n', [['"x', 'y"']]],
    [{ escape: "\\" }, 'a,b\n"6\\" \\\\",x\\,C:\\new\\\nline\n', [['6" \\', "x,C:\\new\nline"]]],
    [{ escape: "\\", nullText: "\\N" }, "a,b\n\\N,\\\\N\n", [[null, "\\N"]]],
    [
      { nullText: "NULL" },
      'a,b\nNULL,"NULL"\n,x\n',
      [
        [null, "NULL"],
        ["", "x"],
      ],
    ],
    [{ trim: true }, 'a,b\n x , " y " \n', [["x", " y "]]],
    [{ skipLines: 2 }, 'say "\nx,y\na,b\np,q\n', [["p", "q"]]],
    [{ header: false, columns: ["a", "b"] }, "x,y\n", [["x", "y"]]],
    [{ columns: ["a", "b"] }, "n,n\nx,y\n", [["x", "y"]]],
    [
      { blankRows: "keep" },
      "a,b\r\nx,y\r\n,\r\n",
      [
        ["x", "y"],
        [null, null],
      ],
    ],
    [
      { pattern: "\\[(?<a>.*)\\] (?:\\w+) (?<b>.*)" },
      "[é] INFO 汉 x\n\n[] WARN y",
      [
        ["é", "汉 x"],
        [null, "y"],
      ],
    ],
    [{ encoding: "utf-16be" }, iconv.encode("a,b\né,😀\n", "utf-16be") as never, [["é", "😀"]]],
    [{ encoding: "windows-1252" }, Buffer.from("a,b\n\x80,\x9f\n", "latin1") as never, [["€", "Ÿ"]]],
    [{ encoding: "gbk" }, "\ufeffa,b\n汉,é\n", [["汉", "é"]]],
  ])("with %j", async (options, content, rows) => {
    for (const step of [1, Infinity]) {
      expect(await readCsv(memoryFile(content, Math.min(step, 999)), options, step)).toEqual({
        names: ["a", "b"],
        rows,
        rejects: [],
      });
    }
  });

  test.each<[CsvReading, string | Buffer, RegExp]>([
    [{ pattern: "(\\d+) (\\w+)" }, "1 a\n2 b c\n", /does not match csv\.pattern/],
    [{}, `a,b,\n${"x,y,\n".repeat(40)}x,y,z\n`, /value in a column that the header does not name/],
    [{}, Buffer.from("\ufeffa,b\nx,\ud800\n", "utf16le"), /not valid utf-16le/],
    [{}, Buffer.from("\ufeffa,b\nx,yz", "utf16le").subarray(0, -1), /not valid utf-16le/],
  ])("with %j rejects a record", async (options, content, reason) => {
    expect((await readCsv(memoryFile(content), options)).rejects).toMatchObject([
      { reason: expect.stringMatching(reason) },
    ]);
  });

  test.each([
    [",a\n0,x\n", ["column_1", "a"]],
    ["country,2023,2024\nPeru,1,2\n", ["country", "2023", "2024"]],
    ["id,,\n1,a,b\n", undefined],
    ["name\nSmith, Jo\nDoe, Al\n", undefined],
    ["al@example.com\nbo@example.com\n", undefined],
  ])("%j has the columns %j", async (content, names) => {
    if (names) expect((await readCsv(memoryFile(content))).names).toEqual(names);
    else
      await expect(readCsv(memoryFile(content))).rejects.toMatchObject(failure("refused", /csv\.(skipLines|header)/));
  });

  test("a record past maxRecordSize fails the file, wherever it ends", async () => {
    const file = (length: number) => memoryFile(`a,b\nx,y\nx,${"y".repeat(length - 3)}\nx,y\n`);
    expect((await readCsv(file(1024), { maxRecordSize: "1KB" })).rows).toHaveLength(3);
    await expect(readCsv(file(1025), { maxRecordSize: "1KB" })).rejects.toMatchObject(
      failure("data", /byte 8.*longer than 1KB/),
    );
  });

  test("both scanners find the same in the standard dialect", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "é", ",", '"', '""', " ", "\n", "\r"), maxLength: 24 });
    const property = fc.property(text, fc.boolean(), fc.integer({ min: 1, max: 2 }), (content, isLast, columnCount) => {
      const chunks = [Buffer.from(content)];
      expect(scanAnyDialect(chunks, { delimiter: ",", quote: '"' }, columnCount, isLast)).toEqual(
        scan(chunks, { delimiter: 0x2c, columnCount }, isLast),
      );
    });
    fc.assert(property, { seed: 4, numRuns: 4000 });
  });
});

describe("a large file", () => {
  async function storeWith(files: Record<string, Buffer>) {
    const { store } = localStore();
    await putAll(store, files);
    return store;
  }
  const rows = Array.from({ length: 3000 }, (_, id) => [`${id}`, `x\n${id}`]);

  test("of any dialect is cut into ranges", async () => {
    const csv = { delimiter: "::", lineSeparator: "<END>" };
    const store = await storeWith({ "a.csv": (await write(rows, csv)).bytes });
    const read = await readSource(new FileSource(store, { path: "a.csv", csv }), sizing(5000));
    expect([read.splits.length > 5, read.rows]).toEqual([true, rows]);
  });

  test("that is compressed is one split, which goes on from any safe place", async () => {
    const store = await storeWith({ "a.csv.gz": gzipSync((await write(rows, {})).bytes) });
    const source = new FileSource(store, { path: "a.csv.gz" });
    const { table, splits } = await readSource(source, sizing(5000));
    expect(splits).toMatchObject([{ stream: expect.stringMatching(/a\.csv\.gz$/) }]);
    const found: Row[] = [];
    let slices = 0;
    for (let from: object | undefined; slices++ === 0 || from;) {
      const pieces = source.read(table, splits[0]!, { from, reject: () => Promise.reject() });
      from = undefined;
      for await (const { data, next } of pieces) {
        found.push(...rowsOf(data as Batch));
        from = next as object | undefined;
        break;
      }
    }
    expect([slices > 5, found]).toEqual([true, rows]);
  });
});

describe("writing", () => {
  const rows = [
    ["x;y", null],
    ["", 'é"'],
  ];
  test.each<[CsvWriting, string]>([
    [{ delimiter: ";", header: false }, '"x;y";\n"";"é"""\n'],
    [{ quoting: "all", lineSeparator: "\r\n" }, '"a","b"\r\n"x;y",\r\n"","é"""\r\n'],
    [{ quoting: "none", nullText: "\\N", delimiter: "||" }, 'a||b\nx;y||\\N\n||é"\n'],
    [{ byteOrderMark: true }, '\ufeffa,b\nx;y,\n"","é"""\n'],
  ])("with %j", async (csv, text) => {
    expect(await write(rows, csv)).toEqual({ bytes: Buffer.from(text), rejects: [] });
  });

  test("a name that ends in .gz is compressed", async () => {
    expect(String(gunzipSync((await write([["x", "y"]], {}, { path: "a.tsv.gz" })).bytes))).toBe("a\tb\nx\ty\n");
  });

  test.each<[CsvWriting, string, RegExp]>([
    [{ encoding: "windows-1252" }, "汉", /windows-1252 lacks/],
    [{ encoding: "windows-1252" }, "\ufffd", /windows-1252 lacks/],
    [{ quoting: "none" }, "up\ndown", /without quotes/],
    [{ quoting: "none" }, "", /without quotes/],
  ])("with %j, a row with %j is dirty", async (csv, value, reason) => {
    const { bytes, rejects } = await write(
      [
        ["x", value],
        ["?", "€"],
      ],
      csv,
    );
    expect(iconv.decode(bytes, csv.encoding ?? "utf8")).toBe("a,b\n?,€\n");
    expect(rejects).toMatchObject([{ column: "b", row: ["x", value], reason: expect.stringMatching(reason) }]);
  });

  test("escapeFormulas guards text and names, and leaves numbers", async () => {
    const columns: Column[] = [
      { ...COLUMNS[0]!, name: "=a" },
      { ...COLUMNS[1]!, type: { kind: "float", bits: 64 } },
    ];
    const values = ["=1+1", " @x", "-1+1", "\tx", "-1.5", "a=b"].map((value) => [value, "-Infinity"]);
    const lines = String((await write(values, { escapeFormulas: true }, { columns })).bytes);
    expect(lines.replaceAll(",-Infinity", "")).toBe("'=a,b\n'=1+1\n' @x\n'-1+1\n'\tx\n-1.5\na=b\n");
  });

  test("whatever is written reads back the same", async () => {
    const value = fc.option(
      fc.string({ unit: fc.constantFrom("a", "汉", ",", "|", "~", '"', " ", "\n", "\r", "N", "\\"), maxLength: 4 }),
    );
    const options = fc.record<CsvWriting>(
      {
        delimiter: fc.constantFrom(";", "||", "|~"),
        lineSeparator: fc.constantFrom("\r\n", "~~", "~|"),
        quoting: fc.constantFrom("all", "none"),
        nullText: fc.constantFrom("N", "\\N"),
        encoding: fc.constantFrom("gbk", "utf-16", "utf-16be", "utf-32"),
        header: fc.boolean(),
      },
      { requiredKeys: [] },
    );
    const property = fc.asyncProperty(
      fc.array(fc.tuple(value, value), { maxLength: 4 }),
      options,
      async (some, csv) => {
        const all = [["k", "k"], ...some];
        const { bytes, rejects } = await write(all, csv);
        const kept = all.filter((row) => !rejects.some((reject) => JSON.stringify(reject.row) === JSON.stringify(row)));
        if (csv.quoting !== "none") expect(rejects).toEqual([]);
        expect(await readCsv(memoryFile(bytes), csvReadingOf({ csv }, ["a", "b"]))).toEqual({
          names: ["a", "b"],
          rows: kept,
          rejects: [],
        });
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 1500 });
  });
});

test.each<[object, string]>([
  [{ delimiter: '"' }, "part of another"],
  [{ delimiter: "\n" }, "part of another"],
  [{ delimiter: "\\t" }, "in double quotes"],
  [{ pattern: "no group" }, "a group in brackets"],
  [{ pattern: "(a)", delimiter: ";" }, "takes the place of delimiter"],
  [{ maxRecordSize: "1GB" }, "at most 512MB"],
])("the options %j are refused", async (csv, message) => {
  expect(await refusalOf({ source: { link: "a.csv", csv } })).toContain(message);
});
