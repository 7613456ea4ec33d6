// Random values of each logical type go to a new table of another server, and from there back into an existing one.
// What the servers print is compared at both stops, so that a fault cannot hide behind its mirror image.
import fc from "fast-check";
import { expect, test } from "vitest";
import { between, databaseWith, ENGINES, rowsIn, SERVERS } from "../support/databases.ts";
import { succeeds } from "../support/run-job.ts";
import type { Database, Engine } from "../testbed/index.ts";

interface Sort {
  /** The declaration in each family that has the type. */
  postgres?: string;
  mysql?: string;
  values: fc.Arbitrary<unknown>;
  /** SQL around a value's text, for PostgreSQL and for MySQL. */
  put?: [string, string];
  /** SQL around the column. */
  show?: [string, string];
  /** Evens out spellings of the same value. */
  tidy?: (text: string) => unknown;
}

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
const unit = fc.oneof(
  fc.constantFrom(..."\\\t\n\r'\",.N0 {}[]:;é🚚"),
  fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
);
const text = fc.string({ unit, maxLength: 12 }).map((each) => each.replaceAll("\0", ""));
const digits = (length: number, alphabet = "0123456789") =>
  fc.string({ unit: fc.constantFrom(...alphabet), minLength: length, maxLength: length });
const integers = (bits: bigint, unsigned = false) =>
  unsigned ? fc.bigInt(0n, 2n ** bits - 1n) : fc.bigInt(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n);
const seconds = (min: string, max: string) =>
  fc
    .noBias(fc.date({ min: new Date(min), max: new Date(max), noInvalidDate: true }))
    .map((date) => date.toISOString().slice(0, 19).replace("T", " "));
const withFraction = (whole: fc.Arbitrary<string>) => fc.tuple(whole, digits(6)).map((parts) => parts.join("."));
const ANY_YEAR = seconds("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z");
const clock = (hours: fc.Arbitrary<number>) =>
  withFraction(fc.tuple(hours, fc.nat(59), fc.nat(59)).map((fields) => fields.join(":")));
const noZeros = (time: string) =>
  time
    .replace(/\+00$/, "")
    .replace(/(\.\d*?)0*$/, "$1")
    .replace(/\.$/, "");
const finite = { noNaN: true, noDefaultInfinity: true };
const document = fc.dictionary(text, fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null), fc.array(text)));
const quoted = (item: string | null) => (item === null ? "NULL" : `"${item.replace(/["\\]/g, "\\$&")}"`);
const arrayOf = (items: fc.Arbitrary<unknown>) =>
  fc.array(fc.option(items.map(String)), { maxLength: 4 }).map((each) => `{${each.map(quoted)}}`);
const AS_JSON: Pick<Sort, "show" | "tidy"> = { show: ["to_json($)", "$"], tidy: JSON.parse };

const SORTS: Sort[] = [
  { postgres: "boolean", values: fc.boolean(), show: ["$::int", "$"] },
  { postgres: "smallint", mysql: "smallint", values: integers(16n) },
  { postgres: "bigint", mysql: "bigint", values: integers(64n) },
  { mysql: "tinyint unsigned", values: integers(8n, true) },
  { mysql: "mediumint", values: integers(24n) },
  { mysql: "int(10) unsigned zerofill", values: integers(32n, true), tidy: BigInt },
  { mysql: "bigint unsigned", values: integers(64n, true) },
  {
    postgres: "numeric(65,30)",
    mysql: "decimal(65,30)",
    values: fc.tuple(integers(116n), digits(30)).map((parts) => parts.join(".")),
  },
  {
    postgres: "numeric",
    values: fc.tuple(integers(200n), fc.integer({ min: -90, max: 90 })).map((parts) => parts.join("e")),
  },
  {
    postgres: "money",
    values: integers(64n).map((cents) => `${cents}e-2`),
    put: ["$::numeric", ""],
    show: ["$::numeric", "$"],
  },
  { postgres: "float8", mysql: "double", values: fc.noBias(fc.double(finite)), tidy: Number },
  {
    postgres: "real",
    mysql: "float",
    values: fc.noBias(fc.float(finite)),
    show: ["$::float8", "$ * 1e0"],
    tidy: Number,
  },
  {
    mysql: "float(9,3)",
    values: fc.integer({ min: -9e8, max: 9e8 }).map((each) => each / 1000),
    show: ["$::float8", "$ * 1e0"],
    tidy: Number,
  },
  { mysql: "double(20,8)", values: fc.double({ ...finite, min: -1e11, max: 1e11 }), tidy: Number },
  { postgres: "text", mysql: "text", values: text },
  { postgres: "varchar(12)", mysql: "varchar(12)", values: text },
  {
    mysql: "varchar(9) CHARACTER SET latin1",
    values: fc.uint8Array({ min: 1, maxLength: 9 }).map(hex),
    put: ["", "UNHEX($)"],
  },
  { mysql: "enum('2','1','it''s','x,y')", values: fc.constantFrom("1", "2", "it's", "x,y") },
  { mysql: "set('p q','r','s')", values: fc.subarray(["p q", "r", "s"]) },
  { postgres: "bytea", mysql: "blob", values: fc.uint8Array().map(hex), put: ["decode($, 'hex')", "UNHEX($)"] },
  {
    mysql: "geometry",
    values: fc.tuple(fc.integer(), fc.integer()).map(([x, y]) => `POINT(${x / 7} ${y / 3})`),
    put: ["", "ST_GeomFromText($, 3857)"],
  },
  {
    postgres: "bit(61)",
    mysql: "bit(61)",
    values: digits(61, "01"),
    put: ["$", "CAST(CONV($, 2, 10) AS UNSIGNED)"],
    show: ["$", "LPAD(BIN($ + 0), 61, '0')"],
  },
  { postgres: "varbit", values: fc.nat(70).chain((length) => digits(length, "01")) },
  { mysql: "year", values: fc.integer({ min: 1901, max: 2155 }) },
  { postgres: "date", mysql: "date", values: ANY_YEAR.map((each) => each.slice(0, 10)) },
  { postgres: "time", values: clock(fc.nat(23)), tidy: noZeros },
  { mysql: "time(6)", values: clock(fc.integer({ min: -837, max: 837 })), tidy: noZeros },
  { postgres: "timestamp", mysql: "datetime(6)", values: withFraction(ANY_YEAR), tidy: noZeros },
  { postgres: "timestamptz", values: withFraction(ANY_YEAR), tidy: noZeros },
  {
    mysql: "timestamp(6) NULL",
    values: withFraction(seconds("1970-01-01T00:00:01Z", "2038-01-19T03:14:07Z")),
    tidy: noZeros,
  },
  {
    postgres: "interval",
    values: fc.tuple(fc.integer(), fc.integer(), integers(50n)).map(([m, d, s]) => `${m} mon ${d} day ${s} us`),
  },
  { postgres: "uuid", values: fc.uuid() },
  { postgres: "jsonb", mysql: "json", values: document.map((each) => JSON.stringify(each)), tidy: JSON.parse },
  { postgres: "json", values: document.map((each) => JSON.stringify(each, null, 1)) },
  { postgres: "text[]", values: arrayOf(fc.oneof(text, fc.constantFrom("NULL", "null"))), ...AS_JSON },
  { postgres: "varchar(12)[]", values: arrayOf(text), ...AS_JSON },
  { postgres: "boolean[]", values: arrayOf(fc.boolean()), ...AS_JSON },
  { postgres: "int[]", values: arrayOf(fc.integer()), ...AS_JSON },
  { postgres: "bytea[]", values: arrayOf(fc.uint8Array().map((bytes) => `\\x${hex(bytes)}`)), ...AS_JSON },
  {
    postgres: "jsonb[]",
    values: arrayOf(fc.oneof(document, text, fc.array(text)).map((each) => JSON.stringify(each))),
    ...AS_JSON,
  },
  {
    postgres: "float8[]",
    values: arrayOf(fc.noBias(fc.double())),
    show: ["to_json($)", "$"],
    tidy: (json) => JSON.parse(json).map((item: unknown) => item && Number(item)),
  },
];

const ROWS = 300;
const familyOf = (engine: Engine) => (engine === "postgres" ? "postgres" : "mysql");
const sideOf = ({ engine }: Database) => (engine === "postgres" ? 0 : 1);

async function fill(database: Database, sorts: Sort[]): Promise<void> {
  const declared = sorts.map((sort, place) => `c${place} ${sort[familyOf(database.engine)]}`);
  for (const table of ["t", "back"]) await database.query(`CREATE TABLE ${table} (id int PRIMARY KEY, ${declared})`);
  const columns = sorts.map(({ values }, place) =>
    fc.sample(fc.option(values.map(String)), { seed: 1582 + place, numRuns: ROWS }),
  );
  let parameter = 0;
  const mark = () => (database.engine === "postgres" ? `$${++parameter}` : "?");
  const ids = Array.from({ length: ROWS }, (_, id) => id);
  const tuples = ids.map(
    (id) => `(${id}, ${sorts.map(({ put }) => (put?.[sideOf(database)] ?? "$").replace("$", mark))})`,
  );
  await database.query(
    `INSERT INTO t VALUES ${tuples}`,
    ids.flatMap((id) => columns.map((values) => values[id]!)),
  );
}

async function shown(database: Database, table: string, sorts: Sort[]): Promise<unknown[][]> {
  const list = sorts.map(({ show }, place) => (show?.[sideOf(database)] ?? "$").replace("$", `c${place}`));
  const rows = await database.query(`SELECT ${list} FROM ${table} ORDER BY id`);
  return sorts.map(({ tidy = String }, place) =>
    rows.map((row) => (row[place] === null ? undefined : tidy(row[place]!))),
  );
}

test.each(SERVERS.flatMap((home) => ENGINES.map((away) => [home, away] as const)))(
  "every type of %s goes to %s and back unchanged",
  async (home, away) => {
    const sorts = SORTS.filter((sort) => sort[familyOf(home)]);
    const [from, to] = await Promise.all([databaseWith(home), databaseWith(away)]);
    await fill(from, sorts);
    await succeeds(between(from, to));
    await succeeds(between(to, from, {}, { table: "back" }));

    const [before, there, back] = await Promise.all([
      shown(from, "t", sorts),
      shown(to, "t", sorts),
      shown(from, "back", sorts),
    ]);
    for (const [place, sort] of sorts.entries()) {
      expect(new Set(before[place]).size).toBeGreaterThan(2);
      expect.soft(there[place], `${sort[familyOf(home)]} there`).toEqual(before[place]);
      expect.soft(back[place], `${sort[familyOf(home)]} back`).toEqual(before[place]);
    }
    // MariaDB keeps a document's spacing, which the others do not.
    if (home !== "mariadb") expect(await rowsIn(from, "back")).toEqual(await rowsIn(from));
  },
);
