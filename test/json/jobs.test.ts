import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { numbers, runDirty } from "../dirty/support.ts";
import { databaseWith, rowsIn } from "../support/databases.ts";
import { failureOf, jobRunner, succeeds } from "../support/run-job.ts";
import { tempFolder, type Database } from "../testbed/index.ts";
import { loaded, MATCH } from "../verify/support.ts";
import { linesOf } from "./support.ts";

function file(content: string | Buffer, name = "t.json"): string {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return path;
}

const at = (path: string, more: object = {}) => ({ link: `file://${path}`, ...more });
const table = (database: Database, name = "t", more: object = {}) => ({ link: database.url, table: name, ...more });

async function typesIn(database: Database): Promise<string> {
  const sql =
    "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum";
  return (await database.query(sql)).map((row) => row.join(" ")).join(", ");
}

describe("a round trip", () => {
  const POSTGRES = String.raw`
    CREATE TABLE t (id int PRIMARY KEY, s text, j jsonb, k json, f float8, n numeric, b bytea, at timestamp(6), z timestamptz,
      ok boolean, list text[], grid int8[], docs jsonb[], cash money, span interval);
    INSERT INTO t (id, s, j, f, n) VALUES (1, NULL, '{"k":9007199254740993}', 'NaN', 'NaN'), (2, '', 'null', 'Infinity', 1e-25),
      (3, 'null', NULL, '-Infinity', 1e40), (4, '\N', '"12"', 0.30000000000000004, 0.142857142857142857142857142857142857142857),
      (5, ' ', '{"k":0.12345678901234567890123}', '-0', 1.234), (6, '00420', '12', 5e-324, 1.50);
    INSERT INTO t (id, b) SELECT 7, decode(string_agg(lpad(to_hex(g), 2, '0'), '' ORDER BY g), 'hex') FROM generate_series(0, 255) g;
    INSERT INTO t (id, b) VALUES (8, ''), (9, convert_to(repeat('x', 3000000), 'UTF8'));
    INSERT INTO t (id, k, at, z, ok, list, grid, docs, cash, span) VALUES
      (10, '{"a": 1, "a": 2}', '1969-12-31 23:59:59.000001', '2024-06-01 12:00:00.5+05', false, ARRAY['a,b', NULL, 'NULL', '', 'q"r'],
        '{{1,2},{3,9007199254740993}}', ARRAY['{"a":1}', '"x"']::jsonb[], -1234.5, '1 year 0.5 s'),
      (11, '"x"', '2021-12-31 23:59:59.999999', 'infinity', true, '{}', '[0:1]={5,6}', ARRAY['null']::jsonb[], 0, NULL);
    CREATE TABLE back (LIKE t);`;

  test("from PostgreSQL is equal, and verifies both ways", async () => {
    const database = await databaseWith("postgres", POSTGRES);
    const folder = `${tempFolder()}/`;
    const out = await loaded({
      source: table(database),
      destination: at(folder, { format: "json", compression: "gzip" }),
    });
    const back = await loaded({ source: at(folder), destination: table(database, "back") });
    expect(await rowsIn(database, "back")).toEqual(await rowsIn(database));
    expect([await out.table(), await back.table()]).toMatchObject([MATCH, MATCH]);

    const [name] = readdirSync(folder);
    expect(name).toMatch(/\.jsonl\.gz$/);
    expect(gunzipSync(readFileSync(folder + name)).toString()).toContain(
      '{"id":1,"s":null,"j":{"k": 9007199254740993},"f":"NaN","n":"NaN"',
    );
  });

  test("verifies a document that lost its line breaks, and finds one that changed", async () => {
    const database = await databaseWith(
      "postgres",
      String.raw`CREATE TABLE t AS SELECT E' {\n "a": 1\n}\n'::json AS k`,
    );
    const path = join(tempFolder(), "t.jsonl");
    const out = await loaded({ source: table(database), destination: at(path) });
    expect(await out.table()).toMatchObject(MATCH);
    writeFileSync(path, readFileSync(path, "utf8").replace("1", "2"));
    expect(await out.table()).toMatchObject({ matches: false });
  });

  test.each(["t.jsonl", "t.jsonl.gz", "t/"])("verifies the export of an empty table to %s", async (name) => {
    const database = await databaseWith("postgres", "CREATE TABLE t (id int)");
    const out = await loaded({
      source: table(database),
      destination: at(`${tempFolder()}/${name}`, { format: "json" }),
    });
    expect(await out.table()).toMatchObject(MATCH);
    await database.query("INSERT INTO t VALUES (1)");
    expect(await out.table()).toMatchObject({ matches: false, missing: 1 });
  });

  test("from MySQL is equal", async () => {
    const database = await databaseWith(
      "mysql",
      `CREATE TABLE t (id int(5) zerofill PRIMARY KEY, at datetime(6), j json, b blob, f double, u bigint unsigned, y year, bits bit(3));
      INSERT INTO t VALUES (1, '2021-12-31 23:59:59.999999', 'null', x'00ff', 1e100, 18446744073709551615, 0, b'101'),
        (2, '1969-12-31 23:59:59.000001', NULL, '', 1.5e-7, 0, 2024, NULL), (3, NULL, '"12"', NULL, NULL, NULL, NULL, b'0');
      CREATE TABLE back LIKE t;`,
    );
    const path = join(tempFolder(), "t.jsonl");
    await succeeds({ source: table(database), destination: at(path) });
    await succeeds({ source: at(path), destination: table(database, "back") });
    expect(await rowsIn(database, "back")).toEqual(await rowsIn(database));
  });
});

describe("a new table", () => {
  test("gets types that lose nothing", async () => {
    const database = await databaseWith("postgres");
    const content = `[{"id":1,"zip":"00420","code":"420","big":123456789012345678901234567890,"f":1.5e-7,"ok":true,"mixed":420,"j":{"a": 1.0},"day":"2024-02-29"},
      {"id":2,"zip":"10115","code":"7","big":1,"f":1.234E0,"ok":null,"mixed":"00420","j":"12"}, {"id":3,"j":null}]`;
    await succeeds({ source: at(file(content)), destination: table(database) });
    expect(await typesIn(database)).toBe(
      "id bigint, zip text, code text, big numeric, f numeric, ok boolean, mixed text, j json, day date",
    );
    expect(
      await database.query("SELECT concat_ws('|', id, zip, code, big, f, ok, mixed, j, day) FROM t ORDER BY id"),
    ).toEqual([
      ['1|00420|420|123456789012345678901234567890|0.00000015|t|420|{"a": 1.0}|2024-02-29'],
      ['2|10115|7|1|1.234|00420|"12"'],
      ["3|null"],
    ]);
  });

  test("takes nested paths under a node", async () => {
    const database = await databaseWith("postgres");
    const hits = [{ _id: "650612", _source: { name: "tom", books: ["a", "b"] } }];
    await succeeds({
      source: at(file(JSON.stringify({ hits: { total: 1, hits } })), {
        json: { node: "hits.hits", flatten: ["_source"] },
      }),
      destination: table(database),
      mapping: { fields: [{ from: "_source.name", to: "name" }] },
    });
    expect(await typesIn(database)).toBe("_id text, name text, _source.books json");
    expect(await rowsIn(database)).toEqual([["650612", "tom", '["a","b"]']]);
  });
});

describe("what shows only late", () => {
  const early = linesOf(numbers(3000).map((id) => ({ id, v: "x".repeat(100) })));
  const late = '{"id":0,"v":{"a":1},"late":"here"}\n';

  test("reaches a new table, from a later line or a later file", async () => {
    const folder = `${tempFolder()}/t/`;
    mkdirSync(folder);
    for (const part of numbers(9))
      writeFileSync(`${folder}${part}.jsonl`, part < 9 ? '{"id":1,"v":"x"}' : `${"\n".repeat(20_000)}${late}`);
    for (const path of [file(early + late), folder]) {
      const database = await databaseWith("postgres");
      await succeeds({ source: at(path), destination: table(database) });
      expect(await typesIn(database)).toBe("id bigint, v json, late text");
      expect(
        await database.query("SELECT left(v::text, 2), late FROM t WHERE id < 2 GROUP BY 1, 2 ORDER BY 2"),
      ).toEqual([
        ['{"', "here"],
        ['"x', null],
      ]);
    }
  });

  test("reaches an export", async () => {
    const path = join(tempFolder(), "t.csv");
    await succeeds({ source: at(file(early + late)), destination: at(path) });
    expect(readFileSync(path, "utf8")).toMatch(/^id,v,late\n1,x+,\n.*\n0,"{""a"":1}",here\n$/s);
  });

  test("meets onNewColumn", async () => {
    const database = await databaseWith("postgres", "CREATE TABLE t (id int, v text)");
    const source = at(file(early + late));
    const run = jobRunner();
    expect((await run({ source, destination: table(database) })).error).toMatch(/late.*onNewColumn/s);
    expect(await rowsIn(database)).toEqual([]);
    await run({ source, destination: table(database, "t", { onNewColumn: "ignore" }) });
    await run({ source, destination: table(database, "t", { onNewColumn: "add" }) });
    expect(await database.query("SELECT v, late FROM t WHERE id = 0 ORDER BY 2")).toEqual([
      ['{"a":1}', "here"],
      ['{"a":1}', null],
    ]);
  });
});

test.each([
  ["t.jsonl", (text: string) => text],
  ["t.jsonl.gz", gzipSync],
])("bad lines of %s are dirty rows, with their lines", async (name, pack) => {
  const database = await databaseWith("postgres", "CREATE TABLE t (id int, s text)");
  const path = file(pack('{"id":1}\n\n{"id":2,\n{"id":3,"s":"\\u0000"}\n{"id":1.5}\n{"id":"6","s":6}\n'), name);
  const copies = `${tempFolder()}/`;
  const { report, dirty } = await runDirty({
    source: at(path),
    destination: table(database),
    dirty: at(copies, { limit: 3 }),
  });
  expect(readFileSync(join(copies, report.runId, "unparsed/t.jsonl"), "utf8")).toBe('{"id":2,\n');
  expect(report).toMatchObject({ status: "succeeded", rowsRead: 5, rowsWritten: 2, rowsDirty: 3 });
  expect(dirty.map(({ file, line }) => `${file}:${line}`).sort()).toEqual(
    [3, 4, 5].map((line) => `file://${path}:${line}`),
  );
  expect(await rowsIn(database)).toEqual([
    ["1", null],
    ["6", "6"],
  ]);
});

test.each([
  ["lines", linesOf],
  ["an array", (records: object[]) => JSON.stringify(records, null, 1)],
])("a load of %s that stops at every chance gives each row once", async (_, print) => {
  const database = await databaseWith("postgres");
  const source = at(file(print(numbers(300).map((id) => ({ id, text: "x".repeat(20) })))));
  const { report } = await runDirty({ source, destination: table(database), splitSize: "8KB" }, "tiny");
  expect(report).toMatchObject({ status: "succeeded", rowsWritten: 300 });
  expect(await database.query("SELECT count(DISTINCT id), count(*) FROM t")).toEqual([["300", "300"]]);
});

test("a decimal comma in strings does not turn a number's point into thousands", async () => {
  const database = await databaseWith("postgres", "CREATE TABLE t (n numeric)");
  await succeeds({
    source: at(file('{"n":"1.234,5"}\n{"n":1.234}'), { json: { decimal: "," } }),
    destination: table(database),
  });
  expect(await rowsIn(database)).toEqual([["1.234"], ["1234.5"]]);
});

test.each([["{id:1}\n", /No column was found.*line 1: .*double quotes/]])(
  "%j can make no table, and the message says why",
  async (content, message) => {
    expect(await failureOf({ source: at(file(content)), destination: table(await databaseWith("postgres")) })).toMatch(
      message,
    );
  },
);

describe("between files", () => {
  async function converted(source: object, more: object = {}): Promise<string> {
    const path = join(tempFolder(), "out.jsonl");
    await succeeds({ source, destination: at(path), ...more });
    return readFileSync(path, "utf8");
  }

  test("JSON keeps each value's text, and converters see plain values", async () => {
    const records = ['{"v":"420","name":"tom"}', '{"v":4.20e1,"name":null}', '{"v":null,"name":"a"}', '{"name":"b"}'];
    const source = at(file(`[${records.join()}]`));
    expect(await converted(source)).toBe(`${records.join("\n")}\n`);
    const mapping = { fields: [{ from: "name", convert: [{ expression: "StringUtils.upperCase(value)" }] }] };
    expect(await converted(source, { mapping })).toMatch(/^{"v":"420","name":"TOM"}\n{"v":4.20e1,"name":null}\n/);
  });

  test("a folder's value beside JSON is text", async () => {
    const folder = tempFolder();
    mkdirSync(join(folder, "region=eu"));
    writeFileSync(join(folder, "region=eu/a.json"), '{"v":"1"}');
    expect(await converted(at(`${folder}/`))).toBe('{"v":"1","region":"eu"}\n');
  });

  test("CSV gets numbers where that loses nothing", async () => {
    const source = at(file("id,zip,price,ok\n1,00420,1.50,true\n2,10115,,false\n", "t.csv"));
    expect(await converted(source)).toBe(
      '{"id":1,"zip":"00420","price":1.50,"ok":true}\n{"id":2,"zip":"10115","price":null,"ok":false}\n',
    );
  });
});
