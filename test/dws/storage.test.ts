// The clauses are compared with the grammar in DWS's SQL reference. No parser has that dialect.
import { expect, test } from "vitest";
import { columnFor } from "../../lib/connectors/dws/new-columns.ts";
import { storageOf } from "../../lib/connectors/dws/storage.ts";
import { columnOf } from "../../lib/connectors/postgres9/types.ts";
import { batchOf } from "../../lib/rows/batch.ts";
import { planConversion } from "../../lib/rows/convert.ts";
import { refusalOf, resolve } from "../job/resolving.ts";
import { EVERY_TYPE } from "../support/recorded-sql.ts";

const link = "dws://app@localhost/shop";
const ORACLE_MODE = {
  variant: { family: "dws" },
  emptyIsNull: true,
  countsBytes: true,
  dateType: "timestamp(0) without time zone",
};
const columns = Object.entries({ id: "bigint", Shop: "text", ratio: "real" }).map(([name, type]) =>
  columnOf(ORACLE_MODE, name, type, true),
);
const clausesFor = async (dws: object, key: string[]) =>
  storageOf((await resolve({ destination: { link, dws } })).job.destination.own, "t", columns, key);

test.each([
  [{}, ["Shop", "id"], 'WITH (ORIENTATION = ROW) DISTRIBUTE BY HASH ("Shop", "id")'],
  [{}, ["ratio", "id"], 'WITH (ORIENTATION = ROW) DISTRIBUTE BY HASH ("id")'],
  [{}, ["ratio"], "WITH (ORIENTATION = ROW) DISTRIBUTE BY REPLICATION"],
  [{}, [], "WITH (ORIENTATION = ROW) DISTRIBUTE BY ROUNDROBIN"],
  [{ distribution: "replication" }, ["id"], "WITH (ORIENTATION = ROW) DISTRIBUTE BY REPLICATION"],
  [
    { distribution: ["shop"], storage: "column", compression: "high" },
    [],
    'WITH (ORIENTATION = COLUMN, COMPRESSION = HIGH) DISTRIBUTE BY HASH ("Shop")',
  ],
])("%j with the key %j", async (options, key, clauses) => {
  expect(await clausesFor(options, key)).toBe(clauses);
});

test.each([
  [{ distribution: ["Shop"] }, ["id"], /not in the key of t/],
  [{ distribution: "roundrobin" }, ["id"], /could not have its primary key/],
  [{ distribution: ["ratio"] }, [], /cannot distribute by/],
  [{ distribution: ["absent"] }, [], /names absent, but t has/],
  [{ compression: "low" }, [], /needs storage: column/],
])("%j with the key %j is refused", async (options, key, message) => {
  await expect(clausesFor(options, key)).rejects.toThrow(message);
});

test("a column store gets only types that it has, and text three bytes for each character", () => {
  const declared = EVERY_TYPE.columns.map(
    (column) => columnFor(ORACLE_MODE, true, column, { widenText: 1 }).native.declaration,
  );
  expect(declared.join("; ")).toBe(
    "text; smallint; numeric(20,0); numeric(38,10); numeric(65,30); numeric; double precision; character varying(30); text; text; text; smallint; " +
      "timestamp(0) without time zone; time(6) without time zone; interval; timestamp(6) without time zone; timestamp(6) with time zone; text; jsonb; text",
  );
});

test("in Oracle mode, empty text and text of too many bytes are dirty", async () => {
  const from = { name: "s", type: { kind: "text" }, nullable: true };
  const conversion = await planConversion([from], [columnOf(ORACLE_MODE, "s", "character varying(3)", true)], "UTC");
  const { rejects } = conversion.apply(batchOf([[""], ["汉"], ["汉a"]], 1));
  expect(rejects.map(({ reason }) => reason)).toEqual([
    expect.stringMatching(/emptyToNull/),
    expect.stringMatching(/4 bytes/),
  ]);
});

test("DWS is not loaded without staging, and ShenTong not at all", async () => {
  expect(await refusalOf({ destination: { link, staging: false } })).toMatch(/cannot be false for DWS/);
  expect(await refusalOf({ destination: { link: "shentong://localhost/d" } })).toMatch(
    /ShenTong, which cannot be written/,
  );
});
