import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Column, LogicalType } from "../../lib/contracts/schema.ts";
import { orcFormat } from "../../lib/formats/orc/format.ts";
import { comparable, readerFor, writerFor } from "../parquet/support.ts";
import { readWithPyarrow } from "../support/pyarrow.ts";
import { tempFolder } from "../testbed/index.ts";
import { firstDifference } from "./support.ts";

const [readOrc, writeOrc] = [readerFor(orcFormat), writerFor(orcFormat)];

const integer = (bits: number) => fc.bigInt(-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n).map(String);
const decimal = (digits: number) =>
  fc
    .bigInt(1n - 10n ** BigInt(digits), 10n ** BigInt(digits) - 1n)
    .map((value) =>
      `${value < 0n ? "-" : ""}${String(value < 0n ? -value : value).padStart(3, "0")}`.replace(/..$/, ".$&"),
    );
const moment = fc
  .tuple(
    fc.oneof(fc.integer({ min: -3, max: 3 }), fc.integer({ min: -9e9, max: 9e9 })),
    fc.constantFrom("", ".5", ".001", ".000001", ".000999", ".999999", ".12"),
  )
  .filter(([seconds, fraction]) => seconds !== -1 || Number(`0${fraction}`) < 0.001)
  .map(([seconds, fraction]) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ") + fraction);

const KINDS: [string, LogicalType, fc.Arbitrary<string>][] = [
  ["bool", { kind: "boolean" }, fc.boolean().map(String)],
  ["int8", { kind: "integer", bits: 8 }, integer(8)],
  ["int16", { kind: "integer", bits: 8, unsigned: true }, fc.nat(255).map(String)],
  ["int32", { kind: "integer", bits: 32 }, integer(32)],
  ["int64", { kind: "integer", bits: 64 }, integer(64)],
  ["decimal128(20, 0)", { kind: "integer", bits: 64, unsigned: true }, fc.bigInt(0n, 2n ** 64n - 1n).map(String)],
  ["decimal128(9, 2)", { kind: "decimal", precision: 9, scale: 2 }, decimal(9)],
  ["decimal128(38, 2)", { kind: "decimal", precision: 38, scale: 2 }, decimal(38)],
  ["float", { kind: "float", bits: 32 }, fc.float().map(String)],
  ["double", { kind: "float", bits: 64 }, fc.double().map(String)],
  ["string", { kind: "text" }, fc.string({ unit: "binary" })],
  ["string", { kind: "text" }, fc.constantFrom("", "a", "é")],
  ["string", { kind: "uuid" }, fc.uuid()],
  ["binary", { kind: "binary" }, fc.uint8Array().map((bytes) => `\\x${Buffer.from(bytes).toString("hex")}`)],
  ["date32[day]", { kind: "date" }, moment.map((text) => text.slice(0, 10))],
  ["timestamp[ns]", { kind: "timestamp", precision: 6 }, moment],
];
const columns: Column[] = [
  ...KINDS.map(([, type], index) => ({ name: `c ${index} é`, type, nullable: true })),
  { name: "id", type: { kind: "integer", bits: 64 }, nullable: false },
  { name: "nothing", type: { kind: "text" }, nullable: true },
];
const rows = fc
  .sample(fc.tuple(...KINDS.map(([, , values]) => fc.option(values, { freq: 10 }))), { seed: 1, numRuns: 12_000 })
  .map((row, index) => [...row, String(2 ** 32 + 5000 - index), null]);

test("pyarrow and our own reader find every value, in every codec, in one stripe or many", async () => {
  const cases = [
    await writeOrc(columns, rows, {}, 1003),
    await writeOrc(columns, rows, { compression: "zstd", orc: { stripeSize: "64KB" } }, 77),
    await writeOrc(columns, rows.slice(0, 300), { compression: "gzip" }, 1),
    await writeOrc(columns, rows, { compression: "none" }, 12_000),
    await writeOrc(columns, []),
  ];
  const folder = tempFolder();
  const paths = cases.map((_, index) => join(folder, `${index}.orc`));
  for (const [index, { bytes }] of cases.entries()) writeFileSync(paths[index]!, bytes);
  const theirs = await readWithPyarrow("orc", ...paths);
  for (const [index, count] of [12_000, 12_000, 300, 12_000, 0].entries()) {
    const wanted = comparable(rows.slice(0, count), columns, "us");
    expect(theirs[index]!.types).toEqual([...KINDS.map(([name]) => name), "int64", "string"]);
    expect(firstDifference(comparable(theirs[index]!.rows, columns, "pyarrow"), wanted)).toBeUndefined();
    const ours = await readOrc(cases[index]!.bytes);
    expect(ours.columns).toEqual(columns);
    expect(firstDifference(comparable(ours.rows, columns, "us"), wanted)).toBeUndefined();
  }
  expect((await (await readOrc(cases[1]!.bytes)).reader.cut(0, 1)).end).toBeLessThan(2000);
});

test("a value that ORC cannot hold is rejected, and far times are kept", async () => {
  const column: Column = { name: "at", type: { kind: "instant", precision: 6 }, nullable: true };
  const kept = [["0044-03-15 12:00:00.5+00 BC"], ["294276-01-01 00:00:00+00"]];
  const { bytes, rejects } = await writeOrc([column], [["infinity"], ...kept, ["1969-12-31 23:59:59.001+00"]]);
  expect(rejects).toMatchObject([
    { column: "at", row: ["infinity"] },
    { reason: expect.stringContaining("last second of 1969") },
  ]);
  expect((await readOrc(bytes)).rows).toEqual(kept);
});
