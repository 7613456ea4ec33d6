import { expect, test } from "vitest";
import { parseDocument } from "yaml";
import { linksOf, secretsOf } from "../../lib/job/references.ts";
import { keepWrittenDigits } from "../../lib/job/written-digits.ts";
import manifest from "../../package.json" with { type: "json" };
import { DATABASE, refusalOf, resolve } from "./resolving.ts";

const field = (written: unknown): object => ({ variables: { region: "eu" }, mapping: { fields: [written] } });
const converter = (written: unknown): object => field({ from: "a", convert: [written] });
const lookup = (options: object): object => ({ lookups: { codes: { key: "k", value: "v", ...options } } });
const CSV = { source: { link: "in.csv" } };

test.each<[unknown, object]>([
  [" a b = c ", { from: "a b", to: "c" }],
  ["a", { from: "a" }],
  [{ from: "a=b" }, { from: "a=b" }],
  [
    { value: "${region}-${dateformat(yyyy)}", to: "t" },
    { value: "eu-1970", to: "t", timed: true },
  ],
  [
    { value: "${version}", to: "t" },
    { value: manifest.version, to: "t" },
  ],
  [
    { value: "${region}.${tableName}!${tableName}", to: "t" },
    { value: "eu.!", tableNameAt: [3, 4], to: "t" },
  ],
  [
    { value: "", to: "t" },
    { value: "", to: "t" },
  ],
  [
    { value: 0, to: "t" },
    { value: "0", to: "t" },
  ],
  [
    { value: false, to: "t" },
    { value: "false", to: "t" },
  ],
  [
    { value: null, to: "t" },
    { value: null, to: "t" },
  ],
  [{ sql: "now() as t" }, { sql: ["now()"], to: "t" }],
  [{ sql: 'cast(a as text) AS "A ""b"""' }, { sql: ["cast(a as text)"], to: 'A "b"' }],
  [
    { sql: "cast(a as text)", to: "t" },
    { sql: ["cast(a as text)"], to: "t" },
  ],
  [
    { sql: "'x as y'", to: "t" },
    { sql: ["'x as y'"], to: "t" },
  ],
  [{ sql: "${region} as `r`" }, { sql: [{ value: "eu" }], to: "r" }],
  [
    { origin: "database", to: "t" },
    { origin: "database", to: "t" },
  ],
])("the field %j", async (written, resolved) => {
  expect((await resolve(field(written))).job.mapping.fields).toStrictEqual([{ ...resolved, convert: [] }]);
});

test("fields may be lines of text", async () => {
  const { job } = await resolve({ mapping: { fields: "a=b\r\n\n c = d\n" } });
  expect(job.mapping.fields).toMatchObject([
    { from: "a", to: "b" },
    { from: "c", to: "d" },
  ]);
});

test.each<[unknown, object]>([
  ["trim", { kind: "trim" }],
  ["mask", { kind: "mask", keepStart: 0, keepEnd: 0, character: "*" }],
  [{ mask: { keepEnd: 4, character: "🙈" } }, { kind: "mask", keepStart: 0, keepEnd: 4, character: "🙈" }],
  [{ replace: { old: " ", new: "" } }, { kind: "replace", old: " ", new: "" }],
  [{ hash: { key: "${env:KEY}" } }, { kind: "hash", key: { env: "KEY" }, length: 64 }],
  [{ hash: { secret: "keys/a", length: 16 } }, { kind: "hash", key: { secret: "keys/a" }, length: 16 }],
  [{ expression: "'${region}'" }, { kind: "expression", template: ["'", { value: "eu" }, "'"] }],
])("the converter %j", async (written, resolved) => {
  expect((await resolve(converter(written))).job.mapping.fields[0]!.convert).toStrictEqual([resolved]);
});

test.each(["007", "1.10", "7.0", "1e3", "12345678901234567890123"])(
  "the YAML number %s keeps its digits",
  async (text) => {
    const document = parseDocument(
      `{ variables: { n: ${text} }, concurrency: 2, mapping: { fields: [a=b, { value: ${text}, to: c }, { value: "\${n}", to: d }] } }`,
    );
    keepWrittenDigits(document);
    const { job } = await resolve(document.toJS() as object);
    expect(job.mapping.fields.slice(1)).toMatchObject([{ value: text }, { value: text }]);
  },
);

test.each(["", "text", "[1]", "mapping: 1", "mapping: { fields: a=b }", "variables: [1]", "variables: { a }"])(
  "keeping digits leaves the document %j alone",
  (text) => {
    const document = parseDocument(text);
    keepWrittenDigits(document);
    expect(document.toJS()).toEqual(parseDocument(text).toJS());
  },
);

test.each<[object, object]>([
  [{ dirty: { limit: 5, perSplit: 2 } }, { dirty: { limit: 5, perSplit: 2 } }],
  [{ dirty: { perSplit: 2 } }, { dirty: { limit: Number.MAX_SAFE_INTEGER, perSplit: 2 } }],
  [{ dirty: { link: "bad" } }, { dirty: { limit: 0, copy: { path: "jobs/bad/" } } }],
  [{ dirty: { link: "s3://audit/a", path: "${dateformat(yyyy)}" } }, { dirty: { copy: { path: "a/1970/" } } }],
  [
    { throttle: { megabytesPerSecond: 0.5, rowsPerSecond: 10, bufferSize: "2MB" } },
    { throttle: { bytesPerSecond: 2 ** 19, rowsPerSecond: 10, bufferBytes: 2 ** 21 } },
  ],
  [{ sensitive: { builtIn: false, scan: "all" } }, { sensitive: { builtIn: [], scan: "all" } }],
  [{ sensitive: { builtIn: ["iban"] } }, { sensitive: { builtIn: ["iban"] } }],
  [lookup({ link: "codes.tsv" }), { lookups: { codes: { source: { path: "jobs/codes.tsv", format: "csv" } } } }],
  [lookup({ link: DATABASE, table: "t", where: "a" }), { lookups: { codes: { source: { where: ["a"] }, key: "k" } } }],
])("%j reaches the job", async (changes, part) => {
  expect((await resolve(changes)).job).toMatchObject(part);
});

test("a job lists its links and keys once each, and stores no typed password", async () => {
  const { job } = await resolve({
    links: { shop: "postgres://app:hunter2@localhost/shop", unused: "s3://unused" },
    source: { link: "shop", table: "orders" },
    lookups: { a: { link: "shop", table: "a", key: "k", value: "v" }, b: { link: "b.csv", key: "k", value: "v" } },
    dirty: { link: "s3://audit" },
    mapping: { fields: ["a", "b"].map((from) => ({ from, convert: [{ hash: { secret: "s" } }] })) },
  });
  expect(linksOf(job).map((link) => link.name ?? link.url)).toEqual([
    "shop",
    "mysql://app@localhost/copy",
    "file:///",
    "s3://audit",
  ]);
  expect(secretsOf(job)).toEqual([{ secret: "s" }]);
  expect(JSON.stringify(job)).not.toContain("hunter2");
});

test.each<[object, string]>([
  [field("a=b=c"), "mapping.fields[0] must be a column's name or one reader=writer."],
  [field("a="), "mapping.fields[0] must be a column's name"],
  [field(1), "mapping.fields[0] must be reader=writer"],
  [field({ form: "a" }), 'mapping.fields[0].form is not an option. Did you mean "from"?'],
  [field({ to: "a" }), "does not say where its value comes from"],
  [field({ from: "a", value: null }), "has from and value"],
  [field({ value: "x" }), "has no name"],
  [field({ value: 1.5, to: "a" }), "mapping.fields[0].value must be text, a whole number"],
  [field({ value: 2 ** 60, to: "a" }), "Put a number in quotes"],
  [field({ value: "${env:A}", to: "a" }), "cannot hold ${env:…}"],
  [field({ sql: "now() as a", to: "b" }), "is named both"],
  [{ ...CSV, ...field({ sql: "now() as a" }) }, "sql needs a database"],
  [{ ...CSV, ...field({ origin: "database", to: "a" }) }, "this source has none"],
  [field({ origin: "file", to: "a" }), "this source has none"],
  [field({ from: "a", convert: "trim" }), "convert must be a list of converters"],
  [converter("trimm"), "mapping.fields[0].convert[0] must be trim, reverse"],
  [converter({ maks: {} }), 'convert[0].maks is not an option. Did you mean "mask"?'],
  [converter({ mask: { keepstart: 1 } }), 'Did you mean "keepStart"?'],
  [converter({ mask: { character: "**" } }), "mask.character must be one visible character."],
  [converter({ mask: {}, expression: "1" }), "must be exactly one converter"],
  [converter({ replace: { old: "", new: "a" } }), "replace.old must not be empty."],
  [converter({ hash: { key: "hunter2" } }), "hash.key cannot be written out"],
  [converter({ hash: {} }), "hash needs one key"],
  [converter({ hash: { secret: "s", length: 8 } }), "different values would collide"],
  [lookup({ link: DATABASE }), "lookups.codes does not say what to read. Add table or query."],
  [lookup({ link: "a.csv", table: "t" }), "lookups.codes.table is for a database"],
  [lookup({ link: "postgres://app:hunter2@localhost/shop", table: "t" }), "has its password written out"],
  [{ sensitive: { builtIn: ["cards"] } }, "sensitive.builtIn[0] must be card, email"],
  [{ sensitive: { rules: [{ name: "a", pattern: "(hunter2" }] } }, "is not a JavaScript regular expression"],
  [{ sensitive: { rules: [{ name: "a", pattern: "x*" }] } }, "matches empty text"],
  [{ sensitive: { rules: [{ name: "card", pattern: "x" }] } }, "is the name of another rule"],
  [{ dirty: { limit: -1 } }, "dirty.limit must be a whole number"],
  [{ dirty: { path: "a/" } }, "dirty.path has no link"],
  [{ dirty: { link: DATABASE } }, "dirty.link must be a file store"],
  [{ dirty: { link: { url: "a/", readOnly: true } } }, "dirty.link is readOnly"],
  [{ throttle: { megabytesPerSecond: 0 } }, "throttle.megabytesPerSecond must be a number"],
])("%j is refused: %s", async (changes, message) => {
  const refusal = await refusalOf(changes);
  expect(refusal).toContain(message);
  expect(refusal).not.toContain("hunter2");
});
