import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Binary, BSONRegExp, Decimal128, Double, Long, MaxKey, MinKey, ObjectId, Timestamp, UUID } from "mongodb";
import { expect, test } from "vitest";
import { decimalText } from "../../lib/connectors/mongodb/bson/decimals.ts";
import { runDirty } from "../dirty/support.ts";
import { databaseWith, rowsIn, SERVERS, sorted } from "../support/databases.ts";
import { openSource, readAll } from "../support/open-ends.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { tempFolder } from "../testbed/index.ts";
import { loaded, MATCH } from "../verify/support.ts";
import { mongoWith } from "./place.ts";

const OID = "65e0a1b2c3d4e5f601234567";
const TYPES =
  "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum";

const job = (from: { url: string }, to: { url: string }, mongodb = {}) => ({
  source: { link: from.url, table: "t", mongodb },
  destination: { link: to.url },
});

test.for([
  "0",
  "-0.00",
  "1.50",
  "-0.000000000000001",
  "9007199254740993.5",
  "9223372036854775807",
  "9223372036854775808",
])("prints the Decimal128 %s", (text) =>
  expect(decimalText(Buffer.from(Decimal128.fromString(text).bytes), 0)).toBe(text),
);

test("gives every value exactly, in a column of its type", async () => {
  const document = {
    _id: new ObjectId(OID),
    long: Long.fromString("9007199254740993"),
    decimal: Decimal128.fromString("-1234567890123456789012345678.901230"),
    tiny: Decimal128.fromString("1E-20"),
    double: 0.1 + 0.2,
    at: new Date("1969-12-31T23:59:59.001Z"),
    flag: true,
    bytes: new Binary(Buffer.from([0, 255])),
    uuid: new UUID("00000000-0000-4000-8000-000000000001"),
    code: "00420",
    nested: new Map<string, unknown>([
      ["b", [Long.MAX_VALUE, Decimal128.fromString("1.50"), null]],
      ["1", new ObjectId(OID)],
    ]),
  };
  const [from, to] = [await mongoWith({ t: [document] }), await databaseWith("postgres")];
  const verifier = await loaded(job(from, to));
  expect(await rowsIn(to)).toEqual([
    [
      OID,
      "9007199254740993",
      "-1234567890123456789012345678.901230",
      "0.00000000000000000001",
      "0.30000000000000004",
      "1969-12-31 23:59:59.001+00",
      "t",
      "00ff",
      "00000000-0000-4000-8000-000000000001",
      "00420",
      `{"b":[9223372036854775807,1.50,null],"1":{"$oid":"${OID}"}}`,
    ],
  ]);
  expect((await to.query(TYPES)).map(([, type]) => type)).toEqual([
    "character varying(24)",
    "bigint",
    "numeric",
    "numeric",
    "double precision",
    "timestamp(3) with time zone",
    "boolean",
    "bytea",
    "uuid",
    "text",
    "json",
  ]);
  expect(await verifier.table()).toMatchObject(MATCH);
});

test.for(SERVERS)("puts each field of sparse documents into its own column of %s", async (engine) => {
  const from = await mongoWith({
    t: [{ _id: 1, a: "A", b: "B", c: "C" }, { _id: 2, a: "A", c: "C" }, { _id: "three", c: "C", b: null }, { a: "A" }],
  });
  const to = await databaseWith(engine, "CREATE TABLE t (a text, b text, c text)");
  await succeeds({ ...job(from, to, { projection: { _id: 0 } }), splitSize: 40 });
  expect(await rowsIn(to)).toEqual(
    sorted([
      ["A", "B", "C"],
      ["A", null, "C"],
      [null, null, "C"],
      ["A", null, null],
    ]),
  );
  await succeeds({ ...job(from, to), destination: { link: to.url, table: "made" } });
  expect(await rowsIn(to, "made")).toHaveLength(4);
});

test("reads each _id once at any split size, whatever its type", async () => {
  const ids = [
    ...Array.from({ length: 40 }, (_, n) => [
      n,
      n + 0.5,
      Long.fromBigInt(2n ** 60n + BigInt(n)),
      `s${n}`,
      new ObjectId(),
      new Date(n),
      new Map([
        ["2", n],
        ["1", -n],
      ]),
    ]).flat(),
    ...[NaN, -Infinity, null, true, new MinKey(), new MaxKey(), new Timestamp({ t: 1, i: 1 }), new UUID()],
  ];
  const from = await mongoWith({ t: [] });
  await from.db.command({ insert: "t", documents: ids.map((_id, n) => ({ _id, n })) });
  const { source, table } = await openSource({ url: from.url }, { table: "t" });
  for (const splits of [1, 2, 3, 7, 64]) {
    const read = await readAll(source, table, Math.ceil(table.estimatedBytes / splits));
    expect(read.splits).toBe(splits);
    expect(read.rows.map(([, n]) => Number(n)).sort((a, b) => a - b)).toEqual([...ids.keys()]);
  }
});

test("loses no field, and no type, that the sample missed", async () => {
  const documents: object[] = Array.from({ length: 1500 }, (_, _id) => ({ _id, n: 1, s: "x", none: null, name: "a" }));
  documents[700] = { _id: 700, n: 0.5, s: { a: 1 }, none: 7, Name: "B", late: new BSONRegExp("a", "i") };
  const [from, to] = [await mongoWith({ t: documents }), await databaseWith("postgres")];
  const { notes } = await succeeds(job(from, to));
  expect(notes.join()).toContain("so all documents were looked at first");
  expect(await to.query("SELECT * FROM t WHERE _id IN (1, 700) ORDER BY _id")).toEqual([
    ["1", "1", '"x"', null, "a", null, null],
    ["700", "0.5", '{"a":1}', "7", null, "B", '{"$regularExpression":{"pattern":"a","options":"i"}}'],
  ]);
});

test("filters and projects, with variables as values and times in the job's zone", async () => {
  const at = (hour: number) => new Date(Date.UTC(2024, 0, 1, hour));
  const from = await mongoWith({
    t: [
      { _id: 1, s: "a.c", at: at(4), x: 0 },
      { _id: 2, s: "a.c", at: at(5), x: 0 },
      { _id: 3, s: "abc", at: at(6), x: 0 },
    ],
  });
  const path = join(tempFolder(), "t.csv");
  const filter = { s: { $regex: "^${text}$", $ne: "" }, at: { $gte: { $date: "2024-01-01" } } };
  await succeeds({
    ...job(from, { url: path }, { filter, projection: { s: 1 } }),
    timeZone: "America/New_York",
    variables: { text: "a.c" },
  });
  expect(readFileSync(path, "utf8").trim().split(/\r?\n/)).toEqual(["_id,s", "2,a.c"]);
  const code = { ...job(from, { url: path }, { filter: { $where: "this.s == '${text}'" } }), variables: { text: "x" } };
  await expect(succeeds(code)).rejects.toThrow("would act as code");
  expect(await failureOf(job(from, { url: `${path}.2.csv` }, { filter: { _id: { $oid: "nonsense" } } }))).toContain(
    "not valid Extended JSON",
  );
});

test("takes a whole database, with an empty collection and without its views", async () => {
  const from = await mongoWith({ "a.b": [{ _id: 1, x: 1 }], empty: [], audit: [{ _id: 1 }] });
  await from.db.createCollection("seen", { viewOn: "a.b", pipeline: [{ $project: { _id: 0 } }] });
  const to = await databaseWith("postgres");
  await succeeds({ source: { link: from.url, tables: ["*", "!aud*"] }, destination: { link: to.url } });
  expect(await to.tables()).toEqual(["a.b", "empty"]);
  await succeeds({ source: { link: from.url, table: "seen" }, destination: { link: to.url } });
  expect(await rowsIn(to, "seen")).toEqual([["1"]]);
});

test("makes a row dirty whose value the table cannot hold", async () => {
  const from = await mongoWith({
    t: [
      { _id: 1, n: new Double(1) },
      { _id: 2, n: 1.5 },
    ],
  });
  const to = await databaseWith("postgres", "CREATE TABLE t (_id int, n int)");
  const { dirty } = await runDirty({ ...job(from, to), dirty: { limit: 1 } });
  expect(dirty).toMatchObject([{ column: "n", row: { _id: "2", n: "1.5" } }]);
  expect(await rowsIn(to)).toEqual([["1", "1"]]);
});
