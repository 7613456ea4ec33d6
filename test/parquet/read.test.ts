import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { FerrylineError } from "../../lib/contracts/errors.ts";
import { parquetFormat } from "../../lib/formats/parquet/format.ts";
import { collect, failure } from "../files/harness.ts";
import { pyarrow, readWithPyarrow, type ArrowTable } from "../support/pyarrow.ts";
import { sharedData, tempFolder } from "../testbed/index.ts";
import { comparable, expectDamageExplained, parquetFile, readParquet } from "./support.ts";

const samples = sharedData("parquet");

describe.skipIf(!samples)("Apache's sample files", () => {
  const names = samples ? readdirSync(samples).filter((name) => name.endsWith(".parquet")) : [];
  let tables: ArrowTable[];
  beforeAll(async () => {
    tables = await readWithPyarrow("parquet", ...names.map((name) => join(samples!, name)));
  });

  test.each(names.filter((name) => name !== "nested_maps.snappy.parquet"))("%s is what pyarrow reads", async (name) => {
    const { columns, rows, rejects } = await readParquet(readFileSync(join(samples!, name)));
    const table = tables[names.indexOf(name)]!;
    expect(columns.map((column) => column.name)).toEqual(table.names);
    expect(comparable(rows, columns, "us")).toEqual(comparable(table.rows, columns, "pyarrow"));
    expect(rejects).toEqual([]);
  });

  test.each(["delta_binary_packed", "delta_byte_array"])("%s gives its expected values", async (name) => {
    const [, ...expected] = parse(readFileSync(join(samples!, `${name}_expect.csv`))) as string[][];
    const { rows } = await readParquet(readFileSync(join(samples!, `${name}.parquet`)));
    expect(rows.map((row) => row.map((value) => value ?? ""))).toEqual(expected);
  });

  test("maps are objects", async () => {
    const { rows } = await readParquet(readFileSync(join(samples!, "nested_maps.snappy.parquet")));
    expect(rows.map(([map]) => map)).toEqual([
      '{"a":{"1":true,"2":false}}',
      '{"b":{"1":true}}',
      '{"c":null}',
      '{"d":{}}',
      '{"e":{"1":true}}',
      '{"f":{"3":true,"4":false,"5":true}}',
    ]);
  });
});

const MAKE = `
import random, struct
random.seed(7)
D = decimal.Decimal
def column(kind, make, rows=1500): return pa.array([None if random.random() < 0.2 else make() for _ in range(rows)], kind)
def between(least, most): return lambda: random.choice([least, most, 0, random.randint(least, most), random.randint(least, most) >> random.randint(0, 40)])
def scaled(digits, scale): return lambda: D(f"{between(1 - 10**digits, 10**digits - 1)()}e-{scale}")
def word(): return random.choice(["", "é漢😀", "x" * random.randint(0, 300), str(random.random())])
def some(make): return lambda: [None if random.random() < 0.2 else make() for _ in range(random.choice([0, 1, 2, 40]))]
small = lambda: random.randint(-9, 9)
wide = pa.table({
  "flag": column(pa.bool_(), lambda: random.random() < 0.5),
  "i8": column(pa.int8(), between(-128, 127)), "u16": column(pa.uint16(), between(0, 65535)),
  "i32": column(pa.int32(), between(-2**31, 2**31 - 1)), "u32": column(pa.uint32(), between(0, 2**32 - 1)),
  "i64": column(pa.int64(), between(-2**63, 2**63 - 1)), "u64": column(pa.uint64(), between(0, 2**64 - 1)),
  "f32": column(pa.float32(), lambda: struct.unpack("f", random.randbytes(4))[0]),
  "f64": column(pa.float64(), lambda: random.choice([-0.0, float("inf"), struct.unpack("d", random.randbytes(8))[0]])),
  "d9": column(pa.decimal128(9, 9), scaled(9, 9)), "d18": column(pa.decimal128(18, 2), scaled(18, 2)),
  "d38": column(pa.decimal128(38, 20), scaled(38, 20)), "d76": column(pa.decimal256(76, 0), scaled(76, 0)),
  "day": column(pa.date32(), between(-719162, 2932896)),
  "clock": column(pa.time32("ms"), between(0, 86399999)), "fine": column(pa.time64("ns"), between(0, 86400 * 10**9 - 1)),
  "ms": column(pa.timestamp("ms"), between(-62135596800000, 253402300799999)),
  "us": column(pa.timestamp("us", "UTC"), between(-62135596800000000, 253402300799999999)),
  "ns": column(pa.timestamp("ns"), between(-2**62, 2**63 - 1)),
  "text": column(pa.string(), word), "bytes": column(pa.binary(), lambda: word().encode()),
  "three": column(pa.binary(3), lambda: random.randbytes(3)), "nothing": pa.nulls(1500),
  "lists": column(pa.list_(pa.list_(pa.int32())), lambda: [some(small)() for _ in range(random.randint(0, 3))]),
  "record": column(pa.struct([("a", pa.list_(pa.struct([("b", pa.int8()), ("c", pa.string())]))), ("d", pa.bool_())]),
    lambda: {"a": some(lambda: {"b": small(), "c": random.choice([None, '"q"'])})(), "d": None}),
})
plain = dict(use_dictionary=False)
paged = dict(data_page_size=500, write_batch_size=37, row_group_size=400)
variants = {
  "snappy": {}, "gzip": dict(compression="gzip", **plain), "zstd": dict(compression="zstd", store_decimal_as_integer=True),
  "lz4": dict(compression="lz4"), "brotli": dict(compression="brotli", compression_level=1),
  "pages": dict(compression="none", dictionary_pagesize_limit=600, **paged),
  "v2": dict(data_page_version="2.0", write_page_checksum=True, **plain, **paged),
  "deltas": dict(column_encoding={"i32": "DELTA_BINARY_PACKED", "i64": "DELTA_BINARY_PACKED", "u64": "DELTA_BINARY_PACKED",
    "text": "DELTA_BYTE_ARRAY", "d38": "DELTA_BYTE_ARRAY", "bytes": "DELTA_LENGTH_BYTE_ARRAY", "f64": "BYTE_STREAM_SPLIT",
    "three": "BYTE_STREAM_SPLIT", "us": "BYTE_STREAM_SPLIT"}, compression="none", **plain, **paged),
}
def write(name, table, **options): pq.write_table(table, f"{args}/{name}", **options)
for name, options in variants.items():
  write(name, wide, **options)
  write("short-" + name, wide.slice(0, 40), store_schema=False, **options)
write("int96", pa.table({"t": pa.array([-1, 1600000000123456789, None], pa.timestamp("ns"))}), use_deprecated_int96_timestamps=True)
write("exact", pa.table({
  "nested": pa.array([{"big": 2**63 - 1, "d": D("0.12345678901234567890123"), "f": float("nan"), "b": b"\\x00\\xff", "t": 1}],
    pa.struct([("big", pa.int64()), ("d", pa.decimal128(30, 23)), ("f", pa.float64()), ("b", pa.binary()), ("t", pa.timestamp("us"))])),
  "id": pa.array([bytes(range(16))], pa.uuid()), "half": pa.array([0x3e00], pa.uint16()).view(pa.float16()),
  "old": pa.array([-735160], pa.date32())}))
broken = pa.array([b"fine", b"ends\\xc3", b"x" * 0xa9, b"\\xff"], pa.binary())
write("broken", pa.table({"s": broken.view(pa.string()), "b": pa.array([b"a"] * 4)}), **plain)
write("large", pa.table({"a": [random.randbytes(30000) for _ in range(2000)], "n": range(2000)}), compression="none", write_batch_size=10, **plain)
answer(described(wide))
`;

describe("files that pyarrow wrote", () => {
  const VARIANTS = ["snappy", "gzip", "zstd", "lz4", "brotli", "pages", "v2", "deltas"];
  let folder: string;
  let wide: ArrowTable;
  const bytesOf = (name: string) => readFileSync(join(folder, name));
  beforeAll(async () => {
    folder = tempFolder();
    wide = await pyarrow(MAKE, folder);
  });

  test.each(VARIANTS)("every type is exact: %s", async (name) => {
    const { columns, rows } = await readParquet(bytesOf(name));
    expect(comparable(rows, columns, "us")).toEqual(comparable(wide.rows, columns, "pyarrow"));
  });

  test("columns have the narrowest type that holds them", async () => {
    const { columns } = await readParquet(bytesOf("short-snappy"));
    expect(Object.fromEntries(columns.map(({ name, type }) => [name, type]))).toMatchObject({
      i8: { kind: "integer", bits: 8 },
      u64: { kind: "integer", bits: 64, unsigned: true },
      d76: { kind: "decimal", precision: 76, scale: 0 },
      ms: { kind: "timestamp", precision: 3 },
      us: { kind: "instant", precision: 6 },
      ns: { kind: "timestamp", precision: 9 },
      nothing: { kind: "text" },
      lists: { kind: "json" },
    });
  });

  test("INT96 keeps its nanoseconds", async () => {
    const { rows } = await readParquet(bytesOf("int96"));
    expect(rows).toEqual([["1969-12-31 23:59:59.999999999"], ["2020-09-13 12:26:40.123456789"], [null]]);
  });

  test("nested values keep every digit, and rarer types have their text", async () => {
    const nested = String.raw`{"big":9223372036854775807,"d":0.12345678901234567890123,"f":"NaN","b":"\\x00ff","t":"1970-01-01 00:00:00.000001"}`;
    const { rows } = await readParquet(bytesOf("exact"));
    expect(rows).toEqual([[nested, "00010203-0405-0607-0809-0a0b0c0d0e0f", "1.5", "0044-03-15 BC"]]);
  });

  test("a string that is not UTF-8 rejects its row, even where the next length would complete it", async () => {
    const { rows, rejects } = await readParquet(bytesOf("broken"), { reading: { parquet: { binaryAsText: true } } });
    expect(rows).toEqual([
      ["fine", "a"],
      ["x".repeat(0xa9), "a"],
    ]);
    expect(rejects.map(({ origin, column }) => [origin!.offset, column])).toEqual([
      [1, "s"],
      [3, "s"],
    ]);
  });

  test("cuts fall between row groups, and a read can start at any row", async () => {
    const { reader, rows } = await readParquet(bytesOf("pages"));
    expect([(await reader.cut(0, 1)).end, (await reader.cut(400, 1)).end, (await reader.cut(400, 1e9)).end]).toEqual([
      400, 800, 1500,
    ]);
    expect((await readParquet(bytesOf("pages"), { range: { start: 777, end: 1200 } })).rows).toEqual(
      rows.slice(777, 1200),
    );
  });

  test("a large row group is read in parts, each byte once", async () => {
    const file = parquetFile(bytesOf("large"));
    const lengths: number[] = [];
    const reader = await parquetFormat({}).open({
      ...file,
      read: (start, end) => (lengths.push(end - start), file.read(start, end)),
    });
    let [rows, largestBatch] = [0, 0];
    for await (const { batch } of reader.read(
      { start: 0, end: 2000 },
      { stepBytes: Infinity, reject: expect.unreachable },
    )) {
      rows += batch.rowCount;
      largestBatch = Math.max(largestBatch, batch.bytes.length);
    }
    expect(rows).toBe(2000);
    expect(largestBatch).toBeLessThan(1 << 20);
    expect(Math.max(...lengths)).toBeLessThanOrEqual(48 << 20);
    expect(lengths.reduce((sum, length) => sum + length)).toBeLessThan(file.size + (128 << 10));
  });

  test("a file that is cut short, or is something else, is refused", async () => {
    const cut = bytesOf("snappy").subarray(0, -3);
    await expect(readParquet(cut)).rejects.toMatchObject(
      failure("refused", /a\.parquet is a Parquet file that was cut short/),
    );
    await expect(readParquet(Buffer.from("id\n1\n"))).rejects.toMatchObject(
      failure("refused", /is not a Parquet file/),
    );
  });

  test("a changed byte fails its page's checksum", async () => {
    const bytes = bytesOf("v2");
    bytes[100]! ^= 1;
    await expect(readParquet(bytes)).rejects.toMatchObject(
      failure("data", /damaged in row group 1, column \w+: a page fails its checksum/),
    );
  });

  test("a store's failure is not taken for damage", async () => {
    const file = parquetFile(bytesOf("snappy"));
    const cut = new FerrylineError("transient", "The connection was cut.");
    const reader = await parquetFormat({}).open({
      ...file,
      read: (start, end) => {
        if (start === 4) throw cut;
        return file.read(start, end);
      },
    });
    await expect(collect(reader.read({ start: 0, end: 1 }, { stepBytes: 1, reject: expect.unreachable }))).rejects.toBe(
      cut,
    );
  });

  test("any damage gives rows or a clear error", async () => {
    const files = VARIANTS.map((name) => bytesOf(`short-${name}`));
    await expectDamageExplained(files, readParquet, /^a\.parquet /, 500);
  });
});
