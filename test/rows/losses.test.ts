import fc from "fast-check";
import { expect, test } from "vitest";
import type { LogicalType, Loss } from "../../lib/contracts/schema.ts";
import { logicalType } from "../../lib/connectors/postgres/types.ts";
import { batchOf, rowValues } from "../../lib/rows/batch.ts";
import { planConversion } from "../../lib/rows/convert.ts";
import { createDatabase } from "../testbed/index.ts";
import * as t from "./converting.ts";

const ALL: Loss[] = ["zeroDatesToNull", "stripNul", "round", "truncate"];
const DIRTY = false;

async function lose(text: string, from: LogicalType, to: LogicalType, timeZone = "UTC") {
  const conversion = await planConversion([t.column(from)], [t.column(to, { losses: ALL })], timeZone);
  const { batch } = conversion!.apply(batchOf([[text]], 1));
  return batch.rowCount === 0 ? DIRTY : rowValues(batch, 0)[0];
}

test.each<[string, LogicalType, LogicalType, string | null | false]>([
  ["2.5", t.decimal(), t.integer(8), "3"],
  ["-2.5", t.float64, t.integer(8), "-3"],
  ["127.5", t.text, t.integer(8), DIRTY],
  ["-0.4", t.text, t.integer(8, true), "0"],
  ["1e-999999999", t.text, t.decimal(5, 2), "0.00"],
  ["1250", t.integer(32), t.decimal(5, -2), "1300"],
  ["abc", t.text, t.decimal(5, 2), DIRTY],
  ["16777217", t.integer(32), t.float32, "16777216"],
  ["1e39", t.float64, t.float32, DIRTY],
  ["1.005", t.text, { kind: "float", bits: 64, scale: 2 }, "1.01"],
  ["$1.005", t.text, { kind: "native", name: "money", dollars: true }, "$1.01"],
  ["-00:00:00.4", t.duration(6), t.duration(0), "00:00:00"],
  ["-99:59:59.95", t.duration(6), t.duration(1), "-100:00:00"],
  ["25:00:00.5", t.duration(6), t.time(0), DIRTY],
  ["0099-12-31 23:59:59.5+00", t.instant(6), t.timestamp(0), "0100-01-01 00:00:00"],
  ["2019-00-15 00:00:00.5", t.timestamp(6), t.timestamp(0), DIRTY],
  ["2024-02-29 12:00:00", t.timestamp(0), t.date, DIRTY],
  ["0000-00-00 00:00:00.000000+00", t.instant(6), t.instant(6), null],
  ["0000-00-00 01:00:00", t.text, t.timestamp(0), DIRTY],
  ["0000-00-00", t.text, t.text, "0000-00-00"],
  [
    '["0.12345678901234567890", 0.12345678901234567890]',
    t.json("tree"),
    t.json("doubles"),
    '["0.12345678901234567890", 12345678901234568e-17]',
  ],
  ["{1.239,NULL}", logicalType("numeric[]"), logicalType("numeric(5,2)[]"), "{1.24,NULL}"],
  ['["abc"]', t.json("tree"), logicalType("character varying(2)[]"), "{ab}"],
  ["a b", t.text, t.char(2), "a"],
  ["a\0bc", t.text, t.varchar(2), "ab"],
  ["aé🚚", t.text, { kind: "text", maxBytes: 6 }, "aé"],
  ["12345", t.integer(32), t.varchar(2), DIRTY],
  ["\\x01", t.binary, { kind: "binary", maxBytes: 2, padded: true }, DIRTY],
])("with every loss allowed, %j from %j to %j gives %j", async (text, from, to, expected) => {
  expect(await lose(text, from, to)).toBe(expected);
});

test("a wall clock is placed in its zone before it is rounded", async () => {
  expect(await lose("2022-03-13 01:59:59.9", t.text, t.instant(0), "America/Chicago")).toBe("2022-03-13 08:00:00+00");
});

test("numbers are rounded as PostgreSQL rounds them", async () => {
  const number = fc
    .tuple(fc.bigInt(-(10n ** 12n), 10n ** 12n), fc.integer({ min: -15, max: 0 }))
    .map((parts) => parts.join("e"));
  const database = await createDatabase("postgres");
  const numbers = fc.sample(number, { seed: 1, numRuns: 300 });
  for (const scale of [-2, 0, 3]) {
    for (const [given, rounded] of await database.query(`SELECT n, round(n, ${scale}) FROM unnest($1::numeric[]) n`, [
      numbers,
    ])) {
      expect(Number(await lose(given!, t.decimal(), t.decimal(30, scale)))).toBe(Number(rounded));
    }
  }
});
