import fc from "fast-check";
import oracledb from "oracledb";
import Connection from "oracledb/lib/connection.js";
import buffers from "oracledb/lib/impl/datahandlers/buffer.js";
import ResultSet from "oracledb/lib/impl/resultset.js";
import NetworkSession from "oracledb/lib/thin/sqlnet/networkSession.js";
import { expect, test } from "vitest";
import { connect } from "../../lib/connectors/oracle/connect.ts";
import { columnOfField, fetchTypeOf, valueText } from "../../lib/connectors/oracle/decode.ts";
import { bindingOf, insertsOf } from "../../lib/connectors/oracle/encode.ts";
import { classify } from "../../lib/connectors/oracle/errors.ts";
import { columnOf } from "../../lib/connectors/oracle/types.ts";
import { encodeRows } from "../../lib/connectors/sql/plain/encoding.ts";
import { decimalText } from "../../lib/connectors/sql/plain/value-reader.ts";
import { batchOf, rowValues } from "../../lib/rows/batch.ts";
import { planConversion } from "../../lib/rows/convert.ts";
import { lossyChanges, narrowings } from "../../lib/service/check/narrowings.ts";
import { freePort } from "../testbed/index.ts";

/** Through the driver's encoder, its decoder, and the converter that it chooses for our fetch type. */
function throughDriver(dbType, write: (buffer) => void, read: (buffer) => unknown) {
  const buffer = new buffers.GrowableBuffer();
  write(buffer);
  const value = read(new buffers.BaseBuffer(buffer.buf.subarray(0, buffer.pos)));
  const field = { name: "V", dbType };
  new ResultSet()._determineFetchType(field, { fetchTypeHandler: fetchTypeOf }, [field]);
  return valueText(field.converter ? field.converter(value) : value, field);
}

const encoded = (declaration: string, text: string) => bindingOf(columnOf("V", declaration, true)).encode(text);

function numberThroughDriver(text: string) {
  const digits = encoded("NUMBER", text).toLowerCase();
  const fetched = throughDriver(
    oracledb.DB_TYPE_NUMBER,
    (buffer) => buffer.writeOracleNumber(digits),
    (buffer) => buffer.readOracleNumber(),
  );
  return decimalText(columnOf("V", "NUMBER", true))(fetched);
}

test("a NUMBER keeps every digit", () => {
  const digits = fc.sample(fc.tuple(fc.bigInt({ min: 1n, max: 10n ** 37n }), fc.integer({ min: 1, max: 80 })), {
    numRuns: 500,
    seed: 9,
  });
  const fractions = digits.map(([value, places]) =>
    `${value}7`.padStart(places + 1, "0").replace(new RegExp(`\\d{${places}}$`), ".$&"),
  );
  const values = [
    "0",
    "9007199254740993",
    "-0.5",
    `0.${"3".repeat(40)}`,
    "9".repeat(40),
    `1${"0".repeat(125)}`,
    ...fractions,
  ];
  expect(values.map(numberThroughDriver)).toEqual(values);
});

test.each([
  ["BINARY_DOUBLE", "BinaryDouble", ["0.30000000000000004", "-1e-310", "NaN", "Infinity", "-Infinity"]],
  ["BINARY_FLOAT", "BinaryFloat", ["0.1", "-3.4028235e+38", "NaN"]],
])("a %s keeps its bits", (type, method, values) => {
  const back = (text: string) =>
    throughDriver(
      oracledb[`DB_TYPE_${type}`],
      (buffer) => buffer[`write${method}`](encoded(type, text)),
      (buffer) => buffer[`parse${method}`](buffer.buf),
    );
  expect(values.map(back)).toEqual(values);
});

test.each([
  ["61 efbfbd f09f9a9a", "a\ufffd🚚"],
  ["61 e9 62", "a\ufffdb\ud800"],
  ["61 e4b8", "a\ufffd\ud800"],
])("the bytes %s are marked if they are not UTF-8", (hex, text) => {
  const read = throughDriver(
    oracledb.DB_TYPE_VARCHAR,
    (buffer) => buffer.writeBytesWithLength(Buffer.from(hex.replaceAll(" ", ""), "hex")),
    (buffer) => buffer.readStr(oracledb.DB_TYPE_VARCHAR._csfrm),
  );
  expect(read).toBe(text);
});

test("an interval is a duration", () => {
  const interval = new oracledb.IntervalDS({ days: -4, hours: -4, minutes: 0, seconds: -1, fseconds: -500_000_001 });
  const text = throughDriver(
    oracledb.DB_TYPE_INTERVAL_DS,
    (buffer) => buffer.writeOracleIntervalDS(interval),
    (buffer) => buffer.readOracleIntervalDS(),
  );
  expect(text).toBe("-100:00:01.500000001");
  expect(encoded("INTERVAL DAY(9) TO SECOND(9)", text)).toBe("-4 04:00:01.500000001");
});

test("LOBs are fetched with their rows, and a JavaScript date is never taken", () => {
  const fetchTypes = [oracledb.DB_TYPE_CLOB, oracledb.DB_TYPE_NCLOB, oracledb.DB_TYPE_BLOB].map((dbType) => {
    const field = { name: "V", dbType };
    new ResultSet()._determineFetchType(field, { fetchTypeHandler: fetchTypeOf }, [field]);
    return field.fetchType;
  });
  expect(fetchTypes).toEqual([oracledb.DB_TYPE_LONG, oracledb.DB_TYPE_LONG_NVARCHAR, oracledb.DB_TYPE_LONG_RAW]);
  expect(() => valueText(new Date(), { name: "V", dbType: oracledb.DB_TYPE_DATE })).toThrow(/rounded/);
});

test.each([
  ["NUMBER", { precision: 0, scale: -127 }, { kind: "decimal" }],
  ["NUMBER", { precision: 126, scale: -127 }, { kind: "decimal" }],
  ["NUMBER", { precision: 5, scale: 0 }, { kind: "integer", bits: 32 }],
  ["NUMBER", { precision: 19, scale: 0 }, { kind: "decimal", precision: 19, scale: 0 }],
  ["NUMBER", { precision: 5, scale: -2 }, { kind: "decimal", precision: 5, scale: -2 }],
  ["DATE", {}, { kind: "timestamp", precision: 0 }],
  ["TIMESTAMP_LTZ", { precision: 3 }, { kind: "instant", precision: 3 }],
  ["NVARCHAR", { byteSize: 8 }, { kind: "text", maxChars: 8, neverEmpty: true }],
  ["LONG_RAW", {}, { kind: "binary" }],
  ["INTERVAL_DS", {}, { kind: "duration", precision: 9 }],
  ["BFILE", {}, { kind: "native", name: "BFILE" }],
])("a query's %s %j has a type that holds it", (type, sizes, expected) => {
  expect(columnOfField({ name: "V", dbTypeName: oracledb[`DB_TYPE_${type}`].columnTypeName, ...sizes }).type).toEqual(
    expected,
  );
});

test.each([
  ["NUMBER", `0.${"3".repeat(41)}`, /more digits/],
  ["NUMBER", `3.${"3".repeat(39)}`, /more digits/],
  ["NUMBER", `1${"0".repeat(126)}`, /range/],
  ["NUMBER", "NaN", /not a finite/],
  ["FLOAT(5)", "123", /more digits/],
  ["DATE", "1582-10-10 00:00:00", /calendar skips/],
  ["TIMESTAMP(6)", "infinity", /years 1 to 9999/],
  ["VARCHAR2(5 CHAR)", "", /as NULL/],
  ["RAW(5)", "\\x", /as NULL/],
])("%s refuses %s", (declaration, value, problem) => {
  expect(encoded(declaration, value)).toEqual({ problem: expect.stringMatching(problem) });
});

test("the driver takes our binds as they are, and empty LOBs stay empty", async () => {
  const types = [
    "NUMBER(38,2)",
    "TIMESTAMP(9) WITH TIME ZONE",
    "NVARCHAR2(3)",
    "BINARY_DOUBLE",
    "BOOLEAN",
    "CLOB",
    "BLOB",
  ];
  const columns = types.map((type, index) => columnOf(`C${index}`, type, true));
  const long = "é".repeat(40_000);
  const rows = [
    ["-120.50", "2022-03-13 02:30:00.000000001+00", "🚚", "NaN", "true", long, "\\x00ff"],
    types.map(() => null),
    ["0.00", "0001-01-01 00:00:00+00", "a", "1", "false", "", "\\x"],
  ];
  const bindings = columns.map(bindingOf);
  const values = encodeRows(
    "db",
    batchOf(rows, 7),
    columns,
    bindings.map(({ encode }) => encode),
  );
  const [full, empty] = insertsOf("T", columns, bindings, values);
  const bound = async ({ rows, definitions }) =>
    (await new Connection()._processExecuteManyBinds(rows, definitions)).map(({ values }) => values[0]);
  expect(await bound(full)).toEqual([
    "-1205E-1",
    "2022-03-13 02:30:00.000000001",
    "🚚",
    NaN,
    true,
    long,
    Buffer.from([0, 255]),
  ]);
  expect(await bound(empty)).toEqual(["0", "0001-01-01 00:00:00.0", "a", 1, false]);
  expect([full.places, empty.places]).toEqual([[0, 1], [2]]);
  expect(empty.sql).toMatch(/:v5, EMPTY_CLOB\(\), EMPTY_BLOB\(\)\)$/);
});

test("an empty string is dirty unless the job lets it become NULL", async () => {
  const from = ["text", "binary", "text"].map((kind) => ({ name: kind, type: { kind }, nullable: true }));
  const to = ["VARCHAR2(5 CHAR)", "RAW(5)", "CLOB"].map((type) => columnOf("V", type, true));
  const batch = batchOf(
    [
      ["", "\\x00", "a"],
      ["a", "\\x", "a"],
      [" ", "\\x00", ""],
    ],
    3,
  );
  const strict = (await planConversion(from, to, "UTC")).apply(batch);
  expect(strict.rejects.map(({ reason }) => reason)).toEqual(
    Array(2).fill(expect.stringContaining("lossy.emptyToNull")),
  );
  expect(rowValues(strict.batch, 0)).toEqual([" ", "\\x00", ""]);
  expect(await narrowings(from[0], to[0], "UTC")).toContain("empty values, which the column would store as NULL");

  const [allowed, changed] = [to.map((column) => ({ ...column, losses: ["emptyToNull"] })), {}];
  const lossy = (await planConversion(from, allowed, "UTC", changed)).apply(batch);
  expect([0, 1, 2].map((row) => rowValues(lossy.batch, row))).toEqual([
    [null, "\\x00", "a"],
    ["a", null, "a"],
    [" ", "\\x00", ""],
  ]);
  expect(changed).toEqual({ emptyToNull: 2 });
  expect(lossyChanges(from[0], allowed[0])).toEqual(["empty values become NULL"]);
});

test.each([
  [1555, "redo", undefined],
  [54, "transient", "locked"],
  [2437, "refused", "bad-rows"],
  [1031, "refused", "denied"],
])("ORA-%i is %s", (errorNum, kind, condition) => {
  expect(classify("db", Object.assign(new Error("No."), { errorNum }))).toMatchObject({
    kind,
    complaint: { condition },
  });
});

test("the driver still has the means to cut a busy connection", () => {
  expect((NetworkSession.NetworkSession ?? NetworkSession).prototype.forceDisconnect).toBeTypeOf("function");
});

test("a link that cannot be honoured is refused, and a closed port is unreachable", async () => {
  const port = await freePort();
  const to = (path: string, tls = "off") =>
    connect({ url: `oracle://app@127.0.0.1:${port}/${path}`, tls, credentials: { password: "p" } }, "UTC");
  await expect(to("a)(b")).rejects.toThrow(/must be a service's name/);
  await expect(to("shop", "unverified")).rejects.toThrow(/NODE_EXTRA_CA_CERTS/);
  await expect(to("shop")).rejects.toMatchObject({ kind: "unreachable" });
});
