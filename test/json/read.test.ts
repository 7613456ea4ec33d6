import { describe, expect, test } from "vitest";
import type { JsonReading } from "../../lib/job/formats/json.ts";
import { linesOf, openJson, readJson } from "./support.ts";

const RECORDS = [
  { id: 1, name: "Zoë 漢 😀" },
  { id: 2, name: 'a "b"\n\\' },
];
const ROWS = RECORDS.map(({ id, name }) => ({ id: String(id), name }));
const LINES = linesOf(RECORDS);
const pretty = (value: unknown) => JSON.stringify(value, null, 2);

test.each<[string, string | Buffer, JsonReading?]>([
  ["lines", LINES],
  ["no final line break", LINES.trimEnd()],
  ["CRLF", LINES.replaceAll("\n", "\r\n")],
  ["CR", LINES.replaceAll("\n", "\r")],
  ["blank lines and spaces", `\n \n${LINES.replaceAll("\n", " \t\n\n  ")}`],
  ["a byte order mark on each line", LINES.replaceAll("{", "\ufeff{")],
  ["a comma after each line", LINES.replaceAll("\n", ",\n")],
  ["record separators", LINES.replaceAll("{", "\x1e{")],
  ["no line breaks", LINES.replaceAll("\n", "")],
  ["documents", RECORDS.map(pretty).join("\n")],
  ["a line and then a document", linesOf([RECORDS[0]]) + pretty(RECORDS[1])],
  ["an array", JSON.stringify(RECORDS)],
  ["a pretty array with a byte order mark and CRLF", `\ufeff${pretty(RECORDS).replaceAll("\n", "\r\n")}`],
  ["an array on each line", linesOf([[RECORDS[0]], [], [RECORDS[1]]])],
  ["UTF-16LE", Buffer.from(`\ufeff${pretty(RECORDS)}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${LINES}`, "utf16le").swap16()],
  ["a stated encoding", Buffer.from(LINES, "utf16le"), { encoding: "utf-16le" }],
  [
    "a node",
    pretty({ list: [{ no: 1 }], data: { n: -1.5, list: RECORDS, x: { list: 1 } }, z: "]" }),
    { node: "data.list" },
  ],
  [
    "a node in each of many pages",
    linesOf([{ "a.b": [RECORDS[0]] }, { "a.b": null }, { "a.b": [RECORDS[1]] }]),
    { node: ["a.b"] },
  ],
])("%s gives the same rows, in steps of any size and from every stop", async (_, content, options) => {
  for (const stepBytes of [1, 7, Infinity]) {
    const whole = await readJson(content, options, { stepBytes });
    expect(whole).toMatchObject({ rows: ROWS, rejects: [], error: undefined });
    const { extent } = await openJson(content, options);
    for (const { end, rows } of whole.stops) {
      const rest = await readJson(content, options, { range: { start: end, end: extent } });
      expect(rest).toMatchObject({ rows: ROWS.slice(rows), rejects: [], error: undefined });
    }
  }
});

describe("values", () => {
  test("numbers and nested values keep their text", async () => {
    const values = [
      "9007199254740993",
      "0.12345678901234567890123",
      "1.50",
      "-0",
      "1E400",
      '{ "k" : [1.0, "\\u00e9"] }',
      "true",
    ];
    const { rows } = await readJson(values.map((value) => `{"v": ${value} }`).join("\n"));
    expect(rows).toEqual(values.map((v) => ({ v })));
  });

  test("escapes are undone, in keys too", async () => {
    const { rows } = await readJson(String.raw`{"\u0061":"\u00e9\u6f22\ud83d\ude00\/\u0000"}` + '\n{"a":""}');
    expect(rows).toEqual([{ a: "é漢😀/\0" }, { a: "" }]);
  });

  test("a JSON column keeps quotes and null, which others lose", async () => {
    const content = '{"j":"12","s":"12"}\n{"j":null,"s":null}\n{}\n{"j":"\\ud800"}';
    const how = { isDocument: (name: string) => name === "j" };
    expect((await readJson(content, {}, how)).rows).toEqual([
      { j: '"12"', s: "12" },
      { j: "null" },
      {},
      { j: '"\\ud800"' },
    ]);
    expect((await readJson(content, { nulls: "sql" }, how)).rows[1]).toEqual({});
  });

  test("keys may come late, in any order, or not at all", async () => {
    const { rows, names } = await readJson('{"a":1}\n{"b":2,"a":3}\n{}\n{"ab":4,"__proto__":5,"c":null}');
    expect(names).toEqual(["a", "b", "ab", "__proto__", "c"]);
    expect(rows.map((row) => Object.entries(row).join(" "))).toEqual(["a,1", "a,3 b,2", "", "ab,4 __proto__,5"]);
  });

  test("nested objects become columns on request", async () => {
    const content = linesOf([
      { id: 0, user: null },
      { id: 1, user: { name: { first: "Tom" }, books: ["a"] }, meta: { x: 1 } },
    ]);
    const all = await readJson(content, { flatten: true });
    expect(all.names).toEqual(["id", "user.name.first", "user.books", "meta.x"]);
    expect(all.rows[1]).toEqual({ id: "1", "user.name.first": "Tom", "user.books": '["a"]', "meta.x": "1" });
    const some = await readJson(content, { flatten: ["user.name"], flattenSeparator: "_" });
    expect(some.rows[1]).toEqual({ id: "1", user_name_first: "Tom", user_books: '["a"]', meta: '{"x":1}' });
    const clash = await readJson('{"a.b":1,"a":{"b":2}}', { flatten: true });
    expect(clash.rejects).toMatchObject([{ column: "a.b", reason: expect.stringContaining("twice") }]);
  });

  test("a repeated key keeps its last value on request", async () => {
    expect((await readJson('{"a":1,"a":"x"}', { duplicateKeys: "last" })).rows).toEqual([{ a: "x" }]);
  });
});

describe("damage", () => {
  test.each<[string | Buffer, RegExp]>([
    ['{"id":2,"x":', /line ends before/],
    ['{"id":2,"x":"ab', /line ends before/],
    ['{"id":2,"x":1,}', /at byte 15 .*a key in double quotes/],
    ['{"id":2},"x":1}', /other text follows/],
    ["{'id':2}", /double quotes/],
    ['{"x":NaN}', /NaN/],
    ["// a comment", /not valid at byte 1/],
    ["```", /not valid at byte 1/],
    ['{"x":00420}', /leading zeros/],
    ['{"x":"C:\\dir"}', /backslash/],
    ['{"x":"a\tb"}', /control character/],
    ['{"x":1,"x":2}', /twice/],
    ['{"x":"\\ud83d"}', /surrogate/],
    ['{"\\ude00":1}', /surrogate/],
    [Buffer.from('{"x":"é"}', "latin1"), /not valid UTF-8/],
    [Buffer.from('{"é":1}', "latin1"), /not valid UTF-8/],
    ["[1,2]", /not a JSON object/],
    ["null", /not a JSON object/],
    [`{"${"k".repeat(1001)}":1}`, /longer than 1000/],
    [`{"x":${"[".repeat(100_000)}`, /more than 256 deep.*json.maxDepth/],
  ])("bad line %# is dirty, and adds no column", async (line, reason) => {
    const content = Buffer.concat(['{"id":1}\r\n\r\n', line, '\r\n{"id":3}\r\n'].map((part) => Buffer.from(part)));
    for (const stepBytes of [3, Infinity]) {
      expect(await readJson(content, {}, { stepBytes })).toMatchObject({
        names: ["id"],
        rows: [{ id: "1" }, { id: "3" }],
        rejects: [{ line: 3, row: line.toString(), reason: expect.stringMatching(reason), origin: { file: "a.json" } }],
      });
    }
  });

  test.each(['{"id":', '{"id":1,', '{"id":[', "starting up"])(
    "a first line %s does not hide the layout",
    async (line) => {
      expect(await readJson(`${line}\n${LINES}`)).toMatchObject({ rows: ROWS, rejects: [{ line: 1 }] });
    },
  );

  test("in an array, an element that is valid JSON but no row is dirty", async () => {
    const { rows, rejects } = await readJson('[\n{"a":1,"a":2},\n17,\n{"a":3}]');
    expect(rows).toEqual([{ a: "3" }]);
    expect(rejects).toMatchObject([{ line: 2 }, { line: 3, row: "17" }]);
  });

  test.each<[string, RegExp, JsonReading?]>([
    ['[{"a":1},\n{"a":2}', /line 2: the file ends inside/],
    ['[{"a":1},', /the file ends inside/],
    ['[{"a":1},\n]', /line 2: .*a value should be here/],
    ['[{"a":1}\n{"a":2}]', /line 2: .*a comma/],
    ['[{"a":1}]\n{"a":2}', /line 2: an array of records should begin/],
    ['{\n"a":1}\n{\n"a": [\n{"b":1}\n{"b":2}\n]}', /line 6: .*a comma/],
    ['{"data":[{"a":1}],"more":tru', /the file ends inside/, { node: "data" }],
    ['{"data":[{"a":1}]}\n{"error":1}', /line 2: .*has no data\. Check json.node/, { node: "data" }],
    ['{"data":{"list":[]}}', /data is not an array/, { node: "data" }],
    ["id,name\n1,a\n", /as JSON: it begins with neither/],
    ["\x1f\u008b", /as JSON/],
  ])("%j ends the reading", async (content, message, options) => {
    expect((await readJson(content, options)).error).toMatch(message);
  });
});

describe("limits", () => {
  test.each([
    `{"a":"${"x".repeat(2000)}"}\n`,
    `[{"a":"${"x".repeat(2000)}"}]`,
    `{"a":"${"x".repeat(1e6)}`,
    `[{"a":"${"x".repeat(1e6)}`,
  ])("long record %# ends the reading", async (content) => {
    expect((await readJson(content, { maxRecordSize: "1KB" })).error).toMatch(
      /line 1: the record is longer than 1KB.*json.maxRecordSize/,
    );
  });

  test("what lies round a node is no record, and may be of any size", async () => {
    const content = JSON.stringify({ other: Array(5000).fill({ a: [1] }), data: RECORDS });
    expect((await readJson(content, { node: "data", maxRecordSize: "1KB" }, { stepBytes: 100 })).rows).toEqual(ROWS);
  });

  test.each([false, true])("depth counts the record itself (flatten: %s)", async (flatten) => {
    const { rows, rejects } = await readJson('{"a":{"b":{}}}\n{"a":{"b":{"c":{}}}}', { maxDepth: 3, flatten });
    expect([rows.length, rejects.map(({ line }) => line)]).toEqual([1, [2]]);
  });

  test("too many different keys end the reading, in many records or in one", async () => {
    const entries = Array.from({ length: 50_000 }, (_, index) => [`k${index}`, 1]);
    const many = linesOf(entries.map((entry) => Object.fromEntries([entry])));
    expect((await readJson(many)).error).toMatch(/line 2001: .*more than 2000 different keys/);
    expect((await readJson(linesOf([Object.fromEntries(entries)]), { maxKeys: 10 })).error).toMatch(
      /line 1: .*more than 10/,
    );
  });
});

test("only lines are cut, and their ranges give every row once", async () => {
  const records = Array.from({ length: 500 }, (_, id) => ({ id: String(id), text: "{\n".repeat(id % 7) }));
  const content = linesOf(records);
  const reader = await openJson(content);
  const parts = [];
  for (let start = 0; start < reader.extent;) {
    const { end } = await reader.cut(start, 1000);
    parts.push((await readJson(content, {}, { range: { start, end } })).rows);
    start = end;
  }
  expect(parts.length).toBeGreaterThan(10);
  expect(parts.flat()).toEqual(records);
  for (const other of [pretty(records), records.map(pretty).join("\n")]) {
    expect((await (await openJson(other)).cut(0, 1000)).end).toBe(other.length);
  }
});

test("a lone object round an array is one row, with a note", async () => {
  const content = pretty({ total: 2, items: RECORDS });
  expect((await readJson(content)).rows).toHaveLength(1);
  expect((await openJson(content)).notes).toEqual([expect.stringContaining("set json.node: items")]);
});
