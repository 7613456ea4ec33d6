import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Column, LogicalType } from "../../lib/contracts/schema.ts";
import { savedTypes, saveTypes } from "../../lib/formats/columnar/saved-types.ts";
import type { Row } from "../files/harness.ts";
import { pyarrow, readWithPyarrow } from "../support/pyarrow.ts";
import { tempFolder } from "../testbed/index.ts";
import { comparable, readParquet, writeParquet } from "./support.ts";

const integers = (min: bigint, max: bigint) => fc.bigInt({ min, max }).map(String);
const decimals = (precision: number, scale: number) =>
  fc.bigInt({ min: 1n - 10n ** BigInt(precision), max: 10n ** BigInt(precision) - 1n }).map((value) => {
    const digits = String(value < 0n ? -value : value).padStart(scale + 1, "0");
    return `${value < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  });
const moments = (digits: number, min: string, max: string) =>
  fc
    .tuple(fc.date({ min: new Date(min), max: new Date(max), noInvalidDate: true }), fc.nat(10 ** digits - 1))
    .map(([date, fraction]) => {
      const rest = `.${String(fraction).padStart(digits, "0")}`.replace(/\.?0*$/, "");
      return date.toISOString().slice(0, 19).replace("T", " ") + rest;
    });
const anyMoment = moments(6, "0001-01-01", "9999-12-31");
const floatText = (value: number) => (Object.is(value, -0) ? "-0" : String(value));

const CASES: [LogicalType, string, fc.Arbitrary<string>][] = [
  [{ kind: "boolean" }, "bool", fc.boolean().map(String)],
  [{ kind: "integer", bits: 8 }, "int8", integers(-128n, 127n)],
  [{ kind: "integer", bits: 8, unsigned: true }, "int16", integers(0n, 255n)],
  [{ kind: "integer", bits: 32 }, "int32", integers(-(2n ** 31n), 2n ** 31n - 1n)],
  [{ kind: "integer", bits: 32, unsigned: true }, "int64", integers(0n, 2n ** 32n - 1n)],
  [{ kind: "integer", bits: 64 }, "int64", integers(-(2n ** 63n), 2n ** 63n - 1n)],
  [{ kind: "integer", bits: 64, unsigned: true }, "decimal128(20, 0)", integers(0n, 2n ** 64n - 1n)],
  [{ kind: "decimal", precision: 9, scale: 9 }, "decimal128(9, 9)", decimals(9, 9)],
  [{ kind: "decimal", precision: 18, scale: 2 }, "decimal128(18, 2)", decimals(18, 2)],
  [{ kind: "decimal", precision: 38, scale: 30 }, "decimal128(38, 30)", decimals(38, 30)],
  [{ kind: "decimal", precision: 65, scale: 30 }, "string", decimals(65, 30)],
  [{ kind: "float", bits: 32 }, "float", fc.float().map(floatText)],
  [{ kind: "float", bits: 64 }, "double", fc.double().map(floatText)],
  [{ kind: "date" }, "date32[day]", anyMoment.map((text) => text.slice(0, 10))],
  [{ kind: "timestamp", precision: 6 }, "timestamp[us]", anyMoment],
  [{ kind: "instant", precision: 6 }, "timestamp[us, tz=UTC]", anyMoment.map((text) => `${text}+00`)],
  [{ kind: "timestamp", precision: 9 }, "timestamp[ns]", moments(9, "1700-01-01", "2200-01-01")],
  [{ kind: "text" }, "string", fc.string({ unit: "binary" })],
  [{ kind: "text", maxChars: 4 }, "string", fc.constantFrom("new", "paid", "")],
  [{ kind: "binary" }, "binary", fc.uint8Array().map((bytes) => `\\x${Buffer.from(bytes).toString("hex")}`)],
  [{ kind: "uuid" }, "string", fc.uuid()],
];

const columns: Column[] = CASES.map(([type], index) => ({ name: `c${index}`, type, nullable: index !== 3 }));
const cells = CASES.map(([, , values], index) => (index === 3 ? values : fc.option(values)));
const rows: Row[] = fc.sample(fc.tuple(...cells), { seed: 1, numRuns: 1200 });

function saved(bytes: Buffer): string {
  const path = join(tempFolder(), "a.parquet");
  writeFileSync(path, bytes);
  return path;
}

test("pyarrow and we read every type exactly, under each codec, and from a file of no rows", async () => {
  const files = [];
  for (const compression of ["snappy", "gzip", "zstd", "none"] as const) {
    files.push((await writeParquet(columns, rows, { compression, parquet: { rowGroupSize: "100KB" } }, 97)).bytes);
  }
  files.push((await writeParquet(columns, [])).bytes);
  const tables = await readWithPyarrow("parquet", ...files.map(saved));
  for (const [index, bytes] of files.entries()) {
    const expected = comparable(index < 4 ? rows : [], columns, "us");
    expect(tables[index]!.types).toEqual(CASES.map(([, type]) => type));
    expect(comparable(tables[index]!.rows, columns, "pyarrow")).toEqual(expected);
    const read = await readParquet(bytes);
    expect(read.columns).toEqual(columns);
    expect(comparable(read.rows, columns, "us")).toEqual(expected);
  }
});

test("statistics are the true bounds and counts, and the checksums hold", async () => {
  const finite = rows.map((row) => row.map((value) => (value === "NaN" ? "1" : value)));
  const { bytes } = await writeParquet(columns, finite, { parquet: { rowGroupSize: "100KB" } }, 97);
  const script = `
import pyarrow.compute as pc
file = pq.ParquetFile(args, page_checksum_verification=True)
bounded, wrong = set(), []
for group in range(file.num_row_groups):
  for index, column in enumerate(file.read_row_group(group).columns):
    stats = file.metadata.row_group(group).column(index).statistics
    if stats and stats.null_count != column.null_count: wrong.append([group, index])
    if stats and stats.has_min_max:
      bounded.add(index)
      true = pc.min_max(column).as_py()
      if (stats.min, stats.max) != (true["min"], true["max"]) and index != 10: wrong.append([group, index])
      if not stats.min <= true["min"] <= true["max"] <= stats.max: wrong.append([group, index])
answer({"groups": file.num_row_groups > 1, "bounded": sorted(bounded), "wrong": wrong})`;
  expect(await pyarrow(script, saved(bytes))).toEqual({
    groups: true,
    bounded: [1, 2, 3, 4, 5, 7, 8, 10, 11, 12, 13, 14, 15, 17, 18, 20],
    wrong: [],
  });
});

test("a column leaves its dictionary once values stop repeating, and one of only NULLs needs none", async () => {
  const texts: Column[] = ["few", "many", "none"].map((name) => ({ name, type: { kind: "text" }, nullable: true }));
  const long = Array.from({ length: 60_000 }, (_, row) => [`kind ${row % 300}`, `value ${row}`, null]);
  const { bytes } = await writeParquet(texts, long, { compression: "none" });
  expect(bytes.length).toBeLessThan(60_000 * 17);
  expect((await readWithPyarrow("parquet", saved(bytes)))[0]!.rows).toEqual(long);
  expect((await readParquet(bytes)).rows).toEqual(long);
});

test.each<[LogicalType, string[], string[]]>([
  [
    { kind: "date" },
    ["0044-03-15 BC", "5874897-12-31"],
    ["infinity", "-infinity", "0000-00-00", "2024-02-00", "2023-02-29"],
  ],
  [
    { kind: "timestamp", precision: 6 },
    ["4713-01-01 00:00:00.000001 BC"],
    ["infinity", "0000-00-00 00:00:00", "294276-12-31 23:59:59"],
  ],
  [{ kind: "instant", precision: 6 }, ["0001-01-01 00:00:00+00 BC"], ["2024-01-01 00:00:00.0000001+00"]],
  [{ kind: "decimal", precision: 4, scale: 2 }, ["-99.99"], ["NaN", "100.00", "0.001", "", "-"]],
  [{ kind: "decimal", precision: 2, scale: -3 }, ["99000"], []],
  [{ kind: "decimal" }, ["NaN", "Infinity", "0.142857142857142857142857142857142857142857"], []],
  [{ kind: "float", bits: 32 }, ["0.1", "1e-45", "3.4028235e+38", "-0"], ["", "x"]],
  [{ kind: "year" }, ["0000", "2155"], []],
])("%j keeps %j and rejects %j", async (type, kept, rejected) => {
  const values = [...rejected, ...kept].map((value) => [null, value]);
  const pair = ["before", "v"].map((name) => ({ name, type, nullable: true }));
  const { bytes, rejects } = await writeParquet(pair, [[null, null], ...values]);
  expect(rejects.map(({ column, row }) => [column, row[1]])).toEqual(rejected.map((value) => ["v", value]));
  expect((await readParquet(bytes)).rows.map(([, value]) => value)).toEqual([null, ...kept]);
});

test("saved types carry no SQL", () => {
  const restored = (column: object) =>
    savedTypes(saveTypes([{ name: "a", nullable: true, ...column } as Column])).get("a");
  const type = { kind: "text" };
  expect(restored({ type, native: { family: "postgres", declaration: "character(3)" } })!.native).toBeDefined();
  expect(restored({ type, native: { family: "mysql", declaration: "int, b int" } })!.native).toBeUndefined();
  expect(restored({ type, native: { family: "postgres", declaration: "text references b" } })!.native).toBeUndefined();
  expect(restored({ type: { kind: "decimal", precision: "1), b int" } })).toBeUndefined();
});

test("pages that snappy cannot shrink are still snappy to every reader", async () => {
  const hashes = Array.from({ length: 40_000 }, (_, row) => [createHash("sha256").update(`${row}`).digest("base64")]);
  const { bytes } = await writeParquet([{ name: "hash", type: { kind: "text" }, nullable: false }], hashes);
  expect((await readWithPyarrow("parquet", saved(bytes)))[0]!.rows).toEqual(hashes);
  expect((await readParquet(bytes)).rows).toEqual(hashes);
});
