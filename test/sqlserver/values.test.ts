// A bulk load's rows have the form of a result's, so the driver's own parser can read what its own encoder wrote.
import fc from "fast-check";
import tedious from "tedious";
import StreamParser from "tedious/lib/token/stream-parser.js";
import { expect, test } from "vitest";
import { encodeRows } from "../../lib/connectors/sql/plain/encoding.ts";
import { cellText } from "../../lib/connectors/sqlserver/decode.ts";
import { bulkColumn } from "../../lib/connectors/sqlserver/encode.ts";
import { classify } from "../../lib/connectors/sqlserver/errors.ts";
import { columnOf } from "../../lib/connectors/sqlserver/types.ts";
import { newBulkLoad } from "../../lib/connectors/sqlserver/wire.ts";
import { batchOf } from "../../lib/rows/batch.ts";
import { collect } from "../files/harness.ts";

const client = new tedious.Connection({ server: "127.0.0.1", options: { lowerCaseGuids: true } });
const DONE_BYTES = 13;

async function sent(declaration: string, values: (string | null)[], codePage?: string) {
  const column = columnOf("a]b", declaration, true);
  const bulk = bulkColumn(column, codePage);
  const load = newBulkLoad(client, "[t]", [bulk], () => {});
  const batch = batchOf(
    values.map((value) => [value]),
    1,
  );
  for (const row of encodeRows("db", batch, [column], [bulk.encode])) load.rowToPacketTransform.write(row);
  const bytes = Buffer.concat(await collect(load.rowToPacketTransform.end()));
  return { load, bytes, rowBytes: bytes.subarray(load.getColMetaData().length, -DONE_BYTES) };
}

async function cellsOf(declaration: string, values: (string | null)[], codePage?: string) {
  const { bytes } = await sent(declaration, values, codePage);
  const tokens = await collect(
    (StreamParser.default ?? StreamParser).parseTokens([bytes], { token() {} }, client.config.options),
  );
  return tokens.filter(({ name }) => name === "ROW").map(({ columns }) => columns[0]);
}

test.each([
  ["bit", "true", "false"],
  ["tinyint", "0", "255"],
  ["smallint", "-32768", "32767"],
  ["int", "-2147483648", "2147483647"],
  ["bigint", "-9223372036854775808", "9007199254740993"],
  ["real", "0.1", "3.4028235e+38", "-0"],
  ["float", "0.30000000000000004", "-1.7976931348623157e+308"],
  ["date", "0001-01-01", "0042-07-19", "1582-10-10", "9999-12-31"],
  ["time(0)", "00:00:00", "23:59:59"],
  ["time(4)", "23:59:59.9999", "00:00:00.0001"],
  ["time(7)", "23:59:59.9999999", "00:00:00.0000001"],
  ["datetime2(7)", "0001-01-01 00:00:00", "2022-03-13 02:30:00.0000007", "9999-12-31 23:59:59.9999999"],
  ["datetime2(2)", "1969-12-31 23:59:59.01"],
  ["datetimeoffset(6)", "2022-11-06 05:30:00.000007+00", "2022-11-06 06:30:00+00"],
  ["datetime", "1753-01-01 00:00:00.003", "9999-12-31 23:59:59.997", "2024-02-29 12:00:00.01"],
  ["smalldatetime", "1900-01-01 00:00:00", "2079-06-06 23:59:00"],
  ["uniqueidentifier", "00112233-4455-6677-8899-aabbccddeeff"],
  ["nvarchar(5)", "", "\ufeffbom", "🚚𠮷é", "a\0b"],
  ["nvarchar(max)", "", "long ".repeat(20_000)],
  ["varbinary(2)", "\\x", "\\x00ff"],
  ["varbinary(max)", "\\x", `\\x${"ab".repeat(70_000)}`],
])("%s comes back from the wire as it went", async (declaration, ...values) => {
  expect((await cellsOf(declaration, [...values, null])).map(cellText)).toEqual([...values, null]);
});

test("any tick of any day comes back", async () => {
  const days = fc.date({ min: new Date("0001-01-01Z"), max: new Date("9999-12-31Z"), noInvalidDate: true });
  const values = fc
    .sample(fc.tuple(days, fc.nat(9999)), { numRuns: 3000, seed: 9 })
    .map(([date, ticks]) =>
      `${date.toISOString().slice(0, 23).replace("T", " ")}${String(ticks).padStart(4, "0")}`.replace(/\.?0*$/, ""),
    );
  expect((await cellsOf("datetime2(7)", values)).map(cellText)).toEqual(values);
});

test.each([
  ["decimal(5,2)", "-123.45"],
  ["numeric(19,4)", "12345678901.5"],
  ["decimal(28,0)", "-4294967296"],
  ["decimal(38,10)", "0.0000000001"],
  ["money", "-1234567890.1234"],
  ["smallmoney", "-214748.3648"],
])("the driver reads our %s as the same number, and that rounded form is never taken", async (declaration, value) => {
  const [cell, absent] = await cellsOf(declaration, [value, null]);
  expect([cell.value, absent.value]).toEqual([Number(value), null]);
  expect(() => cellText(cell)).toThrow(/rounded/);
});

test.each([
  // A row's token, the length, the sign, and then 10^38 - 1 with its low byte first.
  ["decimal(38,10)", `-${"9".repeat(28)}.${"9".repeat(10)}`, "d1 11 00 ffffffff3f228a097ac4865aa84c3b4b"],
  ["money", "922337203685477.5807", "d1 08 ffffff7f ffffffff"],
  ["money", "-922337203685477.5808", "d1 08 00000080 00000000"],
])("%s keeps digits that no float has", async (declaration, value, hex) => {
  expect((await sent(declaration, [value])).rowBytes.toString("hex")).toBe(hex.replaceAll(" ", ""));
});

test.each([
  ["decimal(5,2)", "NaN", /not a finite/],
  ["decimal(5,2)", "1.005", /rounded/],
  ["money", "922337203685477.5808", /range/],
  ["smallmoney", "214748.3648", /range/],
  ["float", "Infinity", /not a finite/],
  ["float", "5e-324", /range/],
  ["date", "0000-00-00", /no real date/],
  ["date", "infinity", /years 1 to 9999/],
  ["datetime2(7)", "0044-03-15 00:00:00 BC", /years 1 to 9999/],
  ["datetime", "2021-12-31 23:59:59.999", /would be rounded/],
  ["datetime", "1752-12-31 00:00:00", /range/],
  ["smalldatetime", "2024-01-01 00:00:30", /whole minutes/],
  ["time(7)", "24:00:00", /before 24/],
  ["nvarchar(3)", "🚚🚚", /4 UTF-16 units/],
  ["varchar(9)", "ā", /code page 1252 lacks/, "1252"],
  ["varchar(9)", "\ufffd", /code page 1252 lacks/, "1252"],
  ["varchar(3)", "汉字", /4 bytes/, "936"],
  ["varchar(3)", "🚚", /4 bytes/, "65001"],
])("%s refuses %s, and names its row", async (declaration, value, reason, codePage = undefined) => {
  const culprits = [{ row: 1, column: "a]b", reason: expect.stringMatching(reason) }];
  await expect(sent(declaration, [null, value], codePage)).rejects.toMatchObject({
    complaint: { condition: "bad-rows", culprits },
  });
});

test("text that a code page has is sent as Unicode, under an escaped name", async () => {
  expect((await cellsOf("varchar(3)", ["€žé"], "1252")).map(cellText)).toEqual(["€žé"]);
  const { load } = await sent("varchar(5000)", [""], "1252");
  expect(load.getBulkInsertSql()).toBe("INSERT BULK [t] ([a]]b] nvarchar(max)) WITH (KEEP_NULLS,TABLOCK)");
});

test.each([
  [[1505, 1750], "refused", "bad-rows"],
  [[1222], "transient", "locked"],
  [[1205], "transient", undefined],
  [[208], "refused", "missing-table"],
  [[262], "refused", "denied"],
])("the errors %j are %s", (numbers, kind, condition) => {
  const errors = numbers.map((number) => Object.assign(new tedious.RequestError("No.", "EREQUEST"), { number }));
  const error = errors.length > 1 ? new AggregateError(errors) : errors[0];
  expect(classify("db", error)).toMatchObject({ kind, complaint: { condition } });
});
