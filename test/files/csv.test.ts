import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { gzipSync } from "node:zlib";
import pg from "pg";
import { to as copyTo } from "pg-copy-streams";
import { describe, expect, onTestFinished, test } from "vitest";
import { encodeBatch } from "../../lib/formats/csv/encode.ts";
import { batchOf } from "../../lib/rows/batch.ts";
import { createDatabase, sharedData } from "../testbed/index.ts";
import { collect, failure, memoryFile, readCsv } from "./harness.ts";

const read = (content: string | Buffer, delimiter?: string) => readCsv(memoryFile(content), { delimiter });

describe("a file as people save it", () => {
  test.each(
    Object.entries({
      clean: 'id,s\n1,a\n2,"b,;\tc"\n',
      "a BOM before a quoted header": '\ufeff"id","s"\n1,a\n2,"b,;\tc"\n',
      CRLF: 'id,s\r\n1,a\r\n2,"b,;\tc"\r\n',
      "CR alone": 'id,s\r1,a\r2,"b,;\tc"\r',
      "mixed line ends": 'id,s\r\n1,a\n2,"b,;\tc"\r\r\n',
      "no final line break": 'id,s\n1,a\n2,"b,;\tc"',
      "blank lines": '\n \r\nid,s\n\n1,a\n  \n2,"b,;\tc"\n\n\n',
      semicolons: 'id;s\n1;a\n2;"b,;\tc"\n',
      tabs: '"id"\t"s"\n1\ta\n2\t"b,;\tc"\n',
      pipes: "id|s\n1|a\n2|b,;\tc\n",
      "Excel's sep line": "\ufeffsep=:\r\nid:s\r\n1:a\r\n2:b,;\tc\r\n",
      "spaces round the names": ' id , "s" \n1,a\n2,"b,;\tc"\n',
    }),
  )("gives the clean rows: %s", async (_, content) => {
    expect(await read(content)).toEqual({
      names: ["id", "s"],
      rows: [
        ["1", "a"],
        ["2", "b,;\tc"],
      ],
      rejects: [],
    });
  });

  test.each<[string, string | Buffer, RegExp]>([
    ["only a BOM and blank lines", "\ufeff\n\n", /empty, with no header/],
    ["UTF-16 with no BOM", Buffer.from("id,s\n", "utf16le").swap16(), /UTF-16/],
    ["a Latin-1 header", Buffer.from("id,größe\n", "latin1"), /header is not valid text.*csv\.encoding/],
    ["gzip", gzipSync("id,s\n"), /gzip/],
    ["zip", "PK\x03\x04\x14\0", /zip archive/],
    ["Parquet", "PAR1\x15\x04", /Parquet/],
    ["JSON", '{"id":1,"s":"a"}\n', /JSON/],
    ["two possible delimiters", "id;amount, net\n1;2\n", /Set csv\.delimiter/],
    ["a title above text alone", "Staff\nname;role\nAl;cook\nBo;host\n", /title.*csv\.skipLines/],
    ["a name twice", "id,s, id\n", /"id" twice/],
    ["an open quote in the header", 'id,"s\n1,a\n', /never closed/],
  ])("is refused with the cause: %s", async (_, content, cause) => {
    await expect(read(content)).rejects.toMatchObject(failure("refused", cause));
  });

  test.each([
    ['"a;b",c\n', ["a;b", "c"]],
    ['c;"a,b"\n', ["c", "a,b"]],
    ['"a,b"\n', ["a,b"]],
    ['size 6",b\n', ['size 6"', "b"]],
    ["PAR1,PAR2", ["PAR1", "PAR2"]],
    ['"two\nlines",b\n', ["two\nlines", "b"]],
    [`${"n".repeat(40_000)},b\n`, ["n".repeat(40_000), "b"]],
  ])("has its header read exactly (%#)", async (content, names) => {
    expect(await read(content)).toEqual({ names, rows: [], rejects: [] });
  });

  test("csv.delimiter settles what the header leaves open", async () => {
    expect((await read("id;amount, net\n1;2,5\n", ";")).rows).toEqual([["1", "2,5"]]);
    expect((await read("tags\na;b\nc;d\n", ",")).rows).toEqual([["a;b"], ["c;d"]]);
  });
});

describe("values", () => {
  test("quoted fields keep delimiters, line breaks, quotes and backslashes", async () => {
    const { rows } = await read('id,s\r\n1,"red,green"\r\n2,"up\r\ndown"\r\n3,"6"" nail"\r\n4,"C:\\"\r\n5,last');
    expect(rows.map(([, s]) => s)).toEqual(["red,green", "up\r\ndown", '6" nail', "C:\\", "last"]);
  });

  test("NULL, the empty string and their look-alikes stay apart", async () => {
    const { rows } = await read('id,s\n1,\n2,""\n3,NULL\n4,\\N\n5, \n6,00420\n7,6" nail\n,\n');
    expect(rows.map(([, s]) => s)).toEqual([null, "", "NULL", "\\N", " ", "00420", '6" nail', null]);
  });

  test("in one column a blank line is a NULL", async () => {
    expect((await read('s\n\na\n""\n \n\n')).rows).toEqual([[null], ["a"], [""], [" "], [null]]);
  });

  test("are written byte for byte as PostgreSQL writes them", async () => {
    const values = [null, "", " ", "a,b", 'q"', "\\.", "\\.x", "\\N", "l\nf", "c\rr", "t\tab", "é漢", "plain text"];
    const client = new pg.Client((await createDatabase("postgres")).url);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query("CREATE TABLE t AS SELECT unnest($1::text[]) s", [values]);
    for (const columnCount of [1, 2]) {
      const copy = copyTo(`COPY (SELECT ${Array(columnCount).fill("s")} FROM t) TO STDOUT (FORMAT csv)`);
      const expected = await pipeline(client.query(copy), collect<Buffer>);
      const rows = values.map((value) => Array(columnCount).fill(value));
      expect(String(encodeBatch(batchOf(rows, columnCount), 0x2c))).toBe(String(Buffer.concat(expected)));
    }
  });
});

describe("a bad record", () => {
  test.each([
    ["2", /has 1 field, but the header has 2/],
    ['2,"a""b",c', /has 3 fields, but the header has 2/],
    ['2,"6" nail"', /text follows a closing quote/],
    ['2, "b"', /space comes before an opening quote/],
    ["2,caf\xe9", /not valid UTF-8/],
  ])("is rejected alone, with its text and offset: %s", async (record, reason) => {
    const { rows, rejects } = await read(Buffer.from(`id,s\n1,a\n${record}\n3,"c""d"\n`, "latin1"));
    expect(rows).toEqual([
      ["1", "a"],
      ["3", 'c"d'],
    ]);
    const row = String(Buffer.from(record, "latin1"));
    expect(rejects).toEqual([{ reason: expect.stringMatching(reason), row, origin: { file: "a.csv", offset: 9 } }]);
  });

  test("with an unclosed quote ends the file", async () => {
    await expect(read('id,s\n1,a\n2,"b\n3,c\n')).rejects.toMatchObject(failure("data", /byte 9: .*never closed/));
  });

  test("past the size limit is refused without reading on", async () => {
    let bytesRead = 0;
    const head = memoryFile('id,s\n1,"');
    const endless = {
      ...head,
      size: 2 ** 40,
      async *read(start: number, end: number) {
        yield* head.read(start, head.size);
        for (let at = head.size; at < end; at += 65536, bytesRead += 65536) {
          yield Buffer.alloc(Math.min(65536, end - at), "x\n");
        }
      },
    };
    await expect(readCsv(endless)).rejects.toMatchObject(failure("data", /longer than 64MB/));
    expect(bytesRead).toBeLessThan(65 * 2 ** 20);
  });
});

const spectrum = sharedData("csv-spectrum");

test.skipIf(!spectrum)("csv-spectrum gives its expected values", async () => {
  const files = readdirSync(spectrum!).filter((name) => name.endsWith(".csv"));
  expect(files.length).toBeGreaterThan(10);
  for (const file of files) {
    const { names, rows } = await read(readFileSync(join(spectrum!, file)));
    const objects = rows.map((row) => Object.fromEntries(names.map((name, column) => [name, row[column]])));
    expect(objects, file).toEqual(JSON.parse(readFileSync(join(spectrum!, file.replace(".csv", ".json")), "utf8")));
  }
});
