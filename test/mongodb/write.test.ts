import { Binary, BSONRegExp, Code, Decimal128, Double, Int32, Long, MinKey, ObjectId, Timestamp, UUID } from "mongodb";
import { describe, expect, test } from "vitest";
import { checkJob } from "../check/checking.ts";
import { csvFile, runDirty } from "../dirty/support.ts";
import { Rig } from "../engine/rig.ts";
import { databaseWith, SERVERS } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { loaded, MATCH } from "../verify/support.ts";
import { mongoWith, type Mongo } from "./place.ts";

const into = (from: { url: string } | string, to: Mongo, destination = {}, more = {}) => ({
  source: typeof from === "string" ? { link: from } : { link: from.url, table: "t" },
  destination: { link: to.url, table: "t", ...destination },
  ...more,
});
const plain = ({ db }: Mongo, projection = {}) =>
  db.collection("t").find({}, { projection }).sort({ id: 1, _id: 1 }).toArray();
const raw = async ({ db }: Mongo) =>
  (await db.collection("t").find({}, { raw: true }).sort({ _id: 1 }).toArray()).map((bytes) =>
    Buffer.from(bytes as never).toString("hex"),
  );

test("gives each value its BSON type, and verifies it", async () => {
  const from = await databaseWith(
    "postgres",
    String.raw`CREATE TABLE t (id int PRIMARY KEY, big int8, n numeric, f float8, b bool, d date, at timestamptz, ts timestamp, bytes bytea, u uuid, j jsonb, a int8[], s text, tm time);
    INSERT INTO t VALUES (1, 9007199254740993, -12345678901234567890.120, 'NaN', true, '0042-07-19', '2024-02-29 23:59:59.123+00', '2024-01-01', '\x00ff',
      '00000000-0000-4000-8000-000000000001', '{"kk": 0.12345678901234567890123, "z": [1.5, 9007199254740993, {"$oid": "x"}]}', '{1,NULL}', NULL, '12:00')`,
  );
  const to = await mongoWith();
  const verifier = await loaded(into(from, to));
  expect(await to.documents()).toEqual([
    {
      _id: new Int32(1),
      id: new Int32(1),
      big: Long.fromString("9007199254740993"),
      n: Decimal128.fromString("-12345678901234567890.120"),
      f: new Double(NaN),
      b: true,
      d: new Date("0042-07-19T00:00:00Z"),
      at: new Date("2024-02-29T23:59:59.123Z"),
      ts: new Date("2024-01-01T00:00:00Z"),
      bytes: new Binary(Buffer.from([0, 255])),
      u: new UUID("00000000-0000-4000-8000-000000000001"),
      j: {
        kk: Decimal128.fromString("0.12345678901234567890123"),
        z: [new Double(1.5), Long.fromString("9007199254740993"), { $oid: "x" }],
      },
      a: [new Int32(1), null],
      s: null,
      tm: "12:00:00",
    },
  ]);
  expect(await verifier.table()).toMatchObject(MATCH);
  await to.db.collection("t").updateMany({}, { $set: { "j.z.0": 2.5 } });
  expect(await verifier.table()).toMatchObject({ matches: false, changed: 1 });
});

test("makes dirty what BSON cannot hold, unless rounding is asked for", async () => {
  const from = await databaseWith(
    "postgres",
    `CREATE TABLE t (id int PRIMARY KEY, n numeric, at timestamptz);
    INSERT INTO t VALUES (1, 1, NULL), (2, 1.2345678901234567890123456789012345, NULL), (3, 1, '2024-01-01 00:00:00.000001Z'), (4, 1, 'infinity')`,
  );
  const { dirty, report } = await runDirty(into(from, await mongoWith(), {}, { dirty: { limit: 3 } }));
  expect(report).toMatchObject({ status: "succeeded", rowsWritten: 1 });
  expect(dirty.map(({ column }) => column).sort()).toEqual(["at", "at", "n"]);
  expect(
    await succeeds(into(from, await mongoWith(), {}, { dirty: { limit: 2 }, lossy: { round: ["at"] } })),
  ).toMatchObject({ rowsWritten: 2 });
});

test.for(SERVERS)("makes one _id of a composite key of %s, and merges by it", async (engine) => {
  const from = await databaseWith(
    engine,
    "CREATE TABLE t (a int, b varchar(9), v text, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 'x', 'old')",
  );
  const to = await mongoWith();
  await succeeds(into(from, to));
  await from.query("UPDATE t SET v = 'new'");
  await succeeds(into(from, to, { onConflict: "update" }));
  expect(await plain(to)).toEqual([{ _id: { a: 1, b: "x" }, a: 1, b: "x", v: "new" }]);
});

describe("from MongoDB", () => {
  const documents = () => [
    {
      _id: 1,
      secret: "abcd",
      owner: new ObjectId(),
      small: Long.fromInt(1),
      whole: new Double(1),
      mixed: "1",
      nested: new Map<string, unknown>([
        ["b", Long.ONE],
        ["1", [new Double(-0), new Date(-1), Decimal128.fromString("1.0E+3")]],
      ]),
    },
    {
      _id: "two",
      small: Long.fromInt(2),
      mixed: null,
      nested: {
        r: new BSONRegExp("a", "i"),
        t: new Timestamp({ t: 1, i: 2 }),
        b: new Binary(Buffer.of(1), 128),
        m: new MinKey(),
        c: new Code("x"),
      },
    },
    { _id: 3.5, mixed: 1 },
  ];

  test("keeps every byte of each document, and the indexes", async () => {
    const [from, to] = [
      await mongoWith({ t: [...documents(), { _id: 4, nested: null, secret: null }] }),
      await mongoWith(),
    ];
    await from.db
      .collection("t")
      .createIndexes([
        { key: { owner: -1 }, unique: true, sparse: true },
        { key: { at: 1 }, expireAfterSeconds: 60 },
        { key: { secret: "text" } },
      ]);
    const verifier = await loaded(into(from, to));
    expect(await raw(to)).toEqual(await raw(from));
    expect(await to.db.collection("t").indexes()).toEqual(
      expect.arrayContaining(await from.db.collection("t").indexes()),
    );
    expect(await verifier.table()).toMatchObject(MATCH);
  });

  test("keeps the types of the other fields when one is masked", async () => {
    const [from, to] = [await mongoWith({ t: documents() }), await mongoWith()];
    const fields = [{ from: "secret", convert: [{ mask: { keepStart: 1, keepEnd: 0 } }] }];
    await succeeds(into(from, to, {}, { mapping: { fields } }));
    await from.db.collection("t").updateOne({ secret: "abcd" }, { $set: { secret: "a***" } });
    expect(await raw(to)).toEqual(await raw(from));
  });
});

test("keeps the type of each value of a JSON file, and reads Extended JSON on request", async () => {
  const id = new ObjectId();
  const file = csvFile(`{"_id":{"$oid":"${id}"},"v":"1","n":null}\n{"_id":2,"v":1}\n`, "t.jsonl");
  const to = await mongoWith();
  expect(await failureOf(into(file, to))).toContain("extendedJson");
  await succeeds(into(file, to, { mongodb: { extendedJson: true } }));
  expect(await plain(to)).toEqual([
    { _id: 2, v: 1 },
    { _id: id, v: "1", n: null },
  ]);
});

describe.each([
  ["_id", { _id: 1, id: 1, s: "old", kept: true }],
  ["a field", { id: 1, s: "old", kept: true }],
])("into a collection, matching by %s", (_, old) => {
  const [before, first, last] = [
    { id: 1, s: "old", kept: true },
    { id: 2, s: "first" },
    { id: 2, s: "last" },
  ];
  test.for([
    ["dirty", [before, first], { rowsWritten: 1, rowsDirty: 2, rowsSkipped: 0 }],
    ["ignore", [before, first], { rowsWritten: 1, rowsDirty: 0, rowsSkipped: 2 }],
    ["replace", [{ id: 1, s: "new" }, last], { rowsWritten: 2, rowsDirty: 0, rowsSkipped: 1 }],
    ["update", [{ ...before, s: "new" }, last], { rowsWritten: 2, rowsDirty: 0, rowsSkipped: 1 }],
  ] as const)("onConflict: %s", async ([onConflict, documents, counts]) => {
    const to = await mongoWith({ t: [{ ...old }] });
    const job = into(csvFile("id,s\n1,new\n2,first\n2,last\n"), to, { key: "id", onConflict }, { dirty: { limit: 2 } });
    const { report, dirty } = await runDirty(job, "tiny");
    expect(report).toMatchObject({ error: null, rowsRead: 3, ...counts });
    expect(dirty.map(({ row }) => row)).toEqual(
      onConflict === "dirty"
        ? [
            { id: "1", s: "new" },
            { id: "2", s: "last" },
          ]
        : [],
    );
    expect(await plain(to, { _id: 0 })).toEqual(documents);
    expect(await to.collections()).toEqual(["t"]);
  });
});

test.for(["none", "all"])("honours the validator, collation and unique indexes with clear: %s", async (clear) => {
  const to = await mongoWith();
  const options = {
    validator: { $jsonSchema: { properties: { n: { minimum: 0 } } } },
    collation: { locale: "en", strength: 2 },
  };
  const collection = await to.db.createCollection("t", options);
  await collection.createIndex({ s: 1 }, { unique: true });
  await collection.insertOne({ id: 0, s: "old", n: 0 });
  const described = async () => [await collection.options(), await collection.indexes()];
  const before = await described();
  const file = csvFile("id,s,n\n1,a,1\n2,A,1\n3,b,-1\n4,OLD,1\n");

  expect(await failureOf(into(file, to, { clear }))).toContain("validator");
  expect(await plain(to)).toHaveLength(1);
  const { report } = await runDirty(into(file, to, { clear }, { dirty: { limit: 3 } }));
  expect(report.error).toBeNull();
  expect((await plain(to)).map(({ id }) => id)).toEqual(clear === "all" ? [1, 4] : [0, 1]);
  expect(await described()).toEqual(before);
  expect(await to.collections()).toEqual(["t"]);
});

test.for(["dirty", "replace", "update"])("counts what shows when a merge fails halfway: %s", async (onConflict) => {
  const to = await mongoWith({ t: [{ _id: 0, id: 0, tags: ["a", "b"] }] });
  await to.db.collection("t").createIndex({ tags: 1 }, { unique: true });
  const file = csvFile('{"id":1,"tags":["x"]}\n{"id":2,"tags":["b","c"]}\n{"id":3,"tags":["y"]}\n', "t.jsonl");
  const { report } = await runDirty(into(file, to, { key: "id", onConflict }));
  expect(report).toMatchObject({ status: "failed", resumable: true, rowsWritten: 2 });
  expect(report.error).toMatch(/unique index tags_1.*published and stay: at least 2\./);
  expect((await plain(to)).map(({ id }) => id)).toEqual([0, 1, 3]);
});

test("finds the repeats when a converter makes the source's keys collide", async () => {
  const from = await databaseWith(
    "postgres",
    "CREATE TABLE t (id text PRIMARY KEY); INSERT INTO t VALUES ('a'), ('a ')",
  );
  const to = await mongoWith();
  const { report } = await runDirty(
    into(from, to, {}, { mapping: { fields: [{ from: "id", convert: ["trim"] }] }, dirty: { limit: 1 } }),
  );
  expect(report).toMatchObject({ error: null, rowsWritten: 1, rowsDirty: 1 });
  expect(await plain(to)).toEqual([{ _id: "a", id: "a" }]);
});

test("changes nothing for an empty source, or a run that is stopped", async () => {
  const to = await mongoWith({ t: [{ _id: 1 }] });
  expect(await failureOf(into(csvFile("id\n"), to, { clear: "all" }))).toContain("allowEmpty");
  const rig = new Rig();
  const ref = await rig.start(into(csvFile("id\n5\n"), to, { clear: "all" }));
  await rig.stage(ref);
  rig.crash(ref);
  await rig.service.discard(ref.runId);
  expect([await plain(to), await to.collections()]).toEqual([[{ _id: 1 }], ["t"]]);
});

test("check says what a load gives, and writes nothing", async () => {
  const [file, to] = [csvFile("id\n1\n"), await mongoWith({ old: [{ _id: 1 }] })];
  const atomicity = async (table: string) => (await checkJob(into(file, to, { table }))).guarantees!.atomicity.join();
  expect(await atomicity("t")).toContain("whole or not at all");
  expect(await atomicity("old")).toContain("is not atomic");
  expect(await to.collections()).toEqual(["old"]);
});

test("refuses by name what it cannot do", async () => {
  const [file, to] = [
    csvFile("id,a.b\n1,x\n"),
    await mongoWith({ t: Array.from({ length: 1001 }, (_, id) => ({ id })) }),
  ];
  expect(await failureOf(into(file, to, { key: "id" }))).toContain("has no index on id");
  expect(await failureOf(into(file, to, { onConflict: "update" }))).toContain("needs a key");
  expect(await failureOf(into(file, to, { onConflict: "update", key: "id" }))).toContain('"a.b"');
  expect(await failureOf(into(file, to, { clear: { where: "true" } }))).toContain("destination.clear.where");
  expect(await failureOf(into(file, to, { table: "a$b" }))).toContain("cannot hold $");
  expect(await failureOf(into(to, to))).toContain("itself");
});
