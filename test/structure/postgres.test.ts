import { expect, test } from "vitest";
import { Rig } from "../engine/rig.ts";
import { between, databaseWith, rowsIn } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { asNewUser } from "../support/users.ts";
import { lines, postgresCatalogue, whole } from "./catalogue.ts";

const TYPES = `
  CREATE SCHEMA "My Types"; CREATE SCHEMA sales; CREATE EXTENSION citext; CREATE EXTENSION pg_trgm;
  CREATE TYPE "My Types".mood AS ENUM ('it''s fine', 'sad');
  CREATE DOMAIN price AS numeric(8,2) NOT NULL DEFAULT 1 CHECK (VALUE > 0);
  CREATE TYPE address AS (street text COLLATE "C", cost price, moods "My Types".mood[]);
  CREATE TYPE span AS RANGE (subtype = float8, subtype_diff = float8mi);
  CREATE TABLE sales.things (id int PRIMARY KEY, mood "My Types".mood DEFAULT 'sad', cost price, costs price[], home address,
    homes address[], span span, spans span_multirange, mail citext UNIQUE, note text);
  CREATE INDEX similar_notes ON sales.things USING gin (note gin_trgm_ops);
  INSERT INTO sales.things VALUES (1, 'it''s fine', 1.25, '{1,2.5}', ('a "b"', 3, '{sad}'), ARRAY[('c', 4, NULL)::address],
    '[0.1,2)', '{[1,2),[3,4)}', 'A@b', 'n');`;

const SHOP = `
  CREATE SEQUENCE tickets INCREMENT 5;
  CREATE TABLE "Order" ("Order" int GENERATED ALWAYS AS IDENTITY CONSTRAINT "own key" PRIMARY KEY, "group" text COLLATE "C",
    "q""t" text DEFAULT 'a\\b''c', "x.y" int CHECK ("x.y" > 0), ticket bigint DEFAULT nextval('tickets'), buyer int,
    twice int GENERATED ALWAYS AS ("x.y" * 2) STORED, during int4range, EXCLUDE USING gist (during WITH &&));
  CREATE INDEX "ByGroup" ON "Order" ("group" DESC NULLS LAST) INCLUDE (buyer) WITH (fillfactor = 70) WHERE "x.y" > 1;
  CREATE UNIQUE INDEX lowered ON "Order" (lower("q""t") text_pattern_ops, "x.y");
  CREATE TABLE buyers (id serial PRIMARY KEY, boss int REFERENCES buyers ON DELETE SET NULL, code text, ticket bigint DEFAULT nextval('tickets'),
    last int REFERENCES "Order" DEFERRABLE INITIALLY DEFERRED, UNIQUE NULLS NOT DISTINCT (code));
  ALTER TABLE "Order" ADD FOREIGN KEY (buyer) REFERENCES buyers ON UPDATE CASCADE ON DELETE CASCADE;
  COMMENT ON TABLE buyers IS 'who''s buying'; COMMENT ON COLUMN buyers.code IS '\\'; COMMENT ON INDEX lowered IS 'i';
  COMMENT ON CONSTRAINT buyers_boss_fkey ON buyers IS 'c';
  INSERT INTO buyers (boss, code) VALUES (NULL, 'a'), (1, 'b');
  INSERT INTO "Order" ("Order", "x.y", buyer) OVERRIDING SYSTEM VALUE VALUES (4, 6, 1), (70, 7, 2);
  UPDATE buyers SET last = 4; SET CONSTRAINTS ALL IMMEDIATE; ALTER TABLE "Order" ALTER "Order" RESTART WITH 500;
  ALTER TABLE buyers ADD CONSTRAINT late CHECK (code <> 'a') NOT VALID;
  CREATE TABLE base (id int PRIMARY KEY CHECK (id > 0)); CREATE TABLE kid (more text) INHERITS (base);
  INSERT INTO base VALUES (1); INSERT INTO kid VALUES (1), (2);
  CREATE TABLE pt (id serial PRIMARY KEY, s text) PARTITION BY RANGE (id); CREATE INDEX ON pt (s);
  CREATE TABLE pt_lo PARTITION OF pt FOR VALUES FROM (0) TO (10) PARTITION BY HASH (id);
  CREATE TABLE pt_lo_all PARTITION OF pt_lo FOR VALUES WITH (MODULUS 1, REMAINDER 0);
  CREATE TABLE pt_rest PARTITION OF pt DEFAULT; INSERT INTO pt VALUES (3), (30);`;

test("a PostgreSQL database arrives with the same catalogue, also when it is recreated, and can be used", async () => {
  const [from, to] = await Promise.all([databaseWith("postgres", TYPES + SHOP), databaseWith("postgres")]);
  expect(await succeeds(whole(from, to))).toMatchObject({ rowsWritten: 10, notes: [] });
  expect(await postgresCatalogue(to)).toEqual(await postgresCatalogue(from));
  await succeeds(whole(from, to, { create: "recreate" }));
  expect(await postgresCatalogue(to)).toEqual(await postgresCatalogue(from));
  for (const table of ["sales.things", '"Order"', "buyers", "ONLY base", "kid", "pt_lo_all", "pt_rest"]) {
    expect(await lines(to, `SELECT * FROM ${table}`)).toEqual(await lines(from, `SELECT * FROM ${table}`));
  }

  expect(await to.query(`INSERT INTO "Order" ("x.y") VALUES (2) RETURNING "Order", ticket, twice`)).toEqual([
    ["500", "21", "4"],
  ]);
  expect(await to.query("INSERT INTO pt DEFAULT VALUES RETURNING id")).toEqual([["31"]]);
  await expect(to.query("INSERT INTO buyers (boss, code) VALUES (9, 'z')")).rejects.toThrow(/buyers_boss_fkey/);
});

test("a run that fails leaves no type, extension, sequence or schema", async () => {
  const [from, to] = await Promise.all([
    databaseWith("postgres", TYPES + SHOP),
    databaseWith("postgres", "CREATE EXTENSION citext"),
  ]);
  const before = await postgresCatalogue(to);
  const mapping = { fields: [{ from: "note", convert: [{ expression: "1 / (id - 1)" }] }] };
  expect(await failureOf(whole(from, to, {}, { mapping }))).toMatch(/things/);
  expect(await postgresCatalogue(to)).toEqual(before);
});

test("a query's columns keep their types too", async () => {
  const [from, to] = await Promise.all([databaseWith("postgres", TYPES), databaseWith("postgres")]);
  await succeeds(between(from, to, { query: "SELECT mood, homes FROM sales.things" }));
  expect(await to.query("SELECT pg_typeof(mood), pg_typeof(homes) FROM t")).toEqual([['"My Types".mood', "address[]"]]);
});

test("a sequence inside a default goes on where it was, and one that may not be read after the highest id", async () => {
  const from = await asNewUser(
    "postgres",
    `CREATE SEQUENCE s; CREATE TABLE t (id serial, code text DEFAULT 'A-' || nextval('s')); INSERT INTO t (id) VALUES (5), (6);
     GRANT SELECT ON t, s TO $user`,
  );
  const to = await databaseWith("postgres");
  expect((await succeeds(between(from, to))).notes.join()).toMatch(/may not read.*t\.id/);
  expect(await to.query("INSERT INTO t DEFAULT VALUES RETURNING *")).toEqual([["7", "A-3"]]);
});

test("a type of the same name that would round is refused", async () => {
  const from = await databaseWith("postgres", "CREATE DOMAIN price AS numeric(8,4); CREATE TABLE t (p price)");
  const to = await databaseWith("postgres", "CREATE DOMAIN price AS numeric(8,2)");
  expect(await failureOf(between(from, to))).toMatch(/type public.price that is defined otherwise/);
});

test("an extension that the user may not create is refused by name", async () => {
  const from = await databaseWith("postgres", "CREATE EXTENSION citext; CREATE TABLE t (mail citext)");
  const to = await asNewUser("postgres", "GRANT CREATE ON SCHEMA public TO $user");
  expect(await failureOf(between(from, to))).toMatch(/t\.mail needs the extension citext.*CREATE EXTENSION citext/);
});

test("what is not carried is listed, and what needs it is left out", async () => {
  const from = await databaseWith(
    "postgres",
    `CREATE FUNCTION odd(int) RETURNS int IMMUTABLE RETURN $1 % 2;
     CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
     CREATE TABLE t (id int DEFAULT odd(3) CHECK (odd(id) = 1), o int NOT NULL GENERATED ALWAYS AS (odd(id)) STORED);
     CREATE INDEX by_odd ON t (odd(id)); INSERT INTO t VALUES (3); CREATE VIEW v AS TABLE t; GRANT SELECT ON t TO PUBLIC;
     CREATE TRIGGER stamps BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION stamp(); CREATE POLICY mine ON t USING (true);`,
  );
  const to = await databaseWith("postgres");
  expect((await succeeds(whole(from, to))).notes.sort()).toEqual([
    "Not carried (checks that need what the destination lacks): t.t_id_check (public.odd(integer)).",
    "Not carried (defaults that need what the destination lacks): t.id (public.odd(integer)).",
    "Not carried (expressions of generated columns, whose values are copied): t.o.",
    "Not carried (grants): t.",
    "Not carried (indexes that need what the destination lacks): t.by_odd (public.odd(integer)).",
    "Not carried (routines): odd, stamp.",
    "Not carried (row security policies): t.mine.",
    "Not carried (triggers): t.stamps.",
    "Not carried (views): v.",
  ]);
  expect(await rowsIn(to)).toEqual([["3", "1"]]);

  await to.query("DROP TABLE t; CREATE FUNCTION odd(int) RETURNS int IMMUTABLE RETURN $1 % 2");
  await succeeds(whole(from, to));
  expect(await to.query("INSERT INTO t DEFAULT VALUES RETURNING *")).toEqual([["1", "1"]]);
});

test("a parent that is copied alone has its heirs' rows, and so no unique index", async () => {
  const [from, to] = await Promise.all([databaseWith("postgres", SHOP), databaseWith("postgres")]);
  await succeeds(between(from, to, { table: "base" }));
  expect(await rowsIn(to, "base")).toEqual([["1"], ["1"], ["2"]]);
});

test("existing tables with generated columns and partitions are loaded", async () => {
  const [from, to] = await Promise.all([databaseWith("postgres", SHOP), databaseWith("postgres", SHOP)]);
  await succeeds(between(from, to, { table: "pt" }, { clear: "all" }));
  await succeeds(between(from, to, { table: "Order" }, { onConflict: "update" }));
  expect([await rowsIn(to, "pt_rest"), await rowsIn(to, "Order")]).toEqual([
    [["30", null]],
    await rowsIn(from, "Order"),
  ]);
});

test("more linked tables than one transaction takes are made, and dropped again after a failure", async () => {
  const tables = Array.from(
    { length: 210 },
    (_, n) => `CREATE TABLE t${n} (id int PRIMARY KEY, up int ${n > 0 ? `REFERENCES t${n >> 1}` : ""})`,
  );
  const [from, to] = await Promise.all([databaseWith("postgres", tables.join(";")), databaseWith("postgres")]);
  const rig = new Rig();
  const ref = await rig.start(whole(from, to));
  await rig.stage(ref);
  await to.query("CREATE TABLE t99 ()");
  expect((await rig.finish(ref)).error).toMatch(/t99" already exists/);
  expect(await to.query("SELECT count(*) FROM pg_constraint WHERE contype = 'f'")).toEqual([["209"]]);
  await rig.service.discard(ref.runId);
  expect(await to.tables()).toEqual(["t99"]);
}, 120_000);
