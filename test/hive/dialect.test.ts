// What needs no JVM, and what only Apache Hive itself does, which the test bed lacks.
import { expect, test } from "vitest";
import { parseDescription } from "../../lib/connectors/hive/catalogue.ts";
import { designNew } from "../../lib/connectors/hive/design.ts";
import { nestedCheck } from "../../lib/connectors/hive/nested-check.ts";
import { parseNested, repairJson } from "../../lib/connectors/hive/nested.ts";
import { printed } from "../../lib/connectors/hive/printing.ts";
import * as statements from "../../lib/connectors/hive/statements.ts";
import { syntax } from "../../lib/connectors/hive/syntax.ts";
import { decodeReply } from "../../lib/connectors/hive/thrift.ts";
import { columnOf } from "../../lib/connectors/hive/types.ts";
import { renderSql } from "../../lib/connectors/sql/template.ts";
import { linksOf } from "../../lib/job/references.ts";
import { resolveJob } from "../../lib/job/resolve.ts";
import { failureOf } from "../support/run-job.ts";
import { expectParsed } from "../support/sqlglot.ts";
import { webServer } from "../support/web-server.ts";

const context = { defaultName: "job", baseFolder: "/jobs", variables: {}, plannedAt: new Date() };
const jobInto = async (destination: object) =>
  (
    await resolveJob(
      { source: { link: "/in.csv" }, destination: { link: "hive://localhost/lake", ...destination } },
      context,
    )
  ).job;

test("a job names a stage that the warehouse can reach, and that counts among its links", async () => {
  const job = await jobInto({ stage: { link: "s3://bucket/tmp/", path: "loads" } });
  expect(job.destination.stage!.path).toBe("tmp/loads/");
  expect(linksOf(job).map(({ url }) => url)).toContain("s3://bucket");
  await expect(jobInto({})).rejects.toThrow(/destination.stage is missing.*--stage/);
  await expect(jobInto({ stage: "ftp://localhost/a/" })).rejects.toThrow(/cannot reach/);
  await expect(jobInto({ stage: "/a/", create: "recreate" })).rejects.toThrow(/clear: all/);
  await expect(jobInto({ link: "postgres://localhost/a", stage: "/a/" })).rejects.toThrow(/only for a warehouse/);
});

test("the statements for Apache Hive parse as its SQL", async () => {
  const job = await jobInto({
    stage: "/a/",
    hive: { partitionBy: "c_9", storedAs: "orc", location: "/t's", properties: { a: 1 } },
  });
  const types = [
    "int",
    "decimal(9,2)",
    "double",
    "boolean",
    "binary",
    "date",
    "timestamp",
    "timestamp with local time zone",
    "varchar(3)",
    "string",
  ];
  const columns = types.map((type, at) => columnOf(`c_${at}`, type, "hive"));
  const table = { schema: "lake", name: "t" };
  const { plan, ...designed } = designNew(job, "hive", table, { name: "t", columns, key: [] } as never);
  const target = { ...designed, detail: { table, isNew: false, plan: { ...plan, mode: "overwrite" } } } as never;
  await expectParsed("hive", [
    statements.createStage("s", { target, location: "/a/" } as never),
    statements.createTable(target, job.destination.own as never),
    statements.insert("s", target),
    statements.emptyPartition("s", target, ["it's"]),
    statements.dropPartitions(target, [["a"], [null]]),
    statements.analyze(target),
    `SELECT count(*) FROM ${statements.absentRows("s", target, "1 = 1")}`,
    `SELECT ${columns.map((column) => printed("hive", column, column.name))} FROM t`,
  ]);
});

test("a variable cannot end its string, or be filled in by the server", () => {
  const value = { value: "' OR ${env:HOME}\\" };
  const escaped = String.raw`\u0027 OR \u0024{env:HOME}\u005c`;
  expect(renderSql(["a = '", value, "' AND b =", value], syntax, "where")).toBe(
    `a = '${escaped}' AND b = '${escaped}' \n`,
  );
  for (const [before, after] of [
    ['"', '"'],
    ["r'", "'"],
    ["`", "`"],
  ])
    expect(() => renderSql([before!, value, after!], syntax, "where")).toThrow(/would not be a value/);
});

test("a description is read in Apache Hive's layout", () => {
  const rows = [
    ["# col_name", "data_type", "comment"],
    ["id", "int", ""],
    ["", null, null],
    ["# Partition Information", null, null],
    ["# col_name", "data_type", "comment"],
    ["day", "date", ""],
    ["", null, null],
    ["# Detailed Table Information", null, null],
    ["Table Type:         ", "EXTERNAL_TABLE      ", null],
    ["# Storage Information", null, null],
    ["SerDe Library:      ", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", null],
    ["Storage Desc Params:", null, null],
    ["", "field.delim         ", "|                   "],
  ];
  expect(parseDescription(rows)).toEqual({
    columns: [
      ["id", "int"],
      ["day", "date"],
    ],
    partitionBy: ["day"],
    isView: false,
    storage: { format: "text", isExternal: true, delimiter: "|", nullText: "\\N" },
  });
  expect(parseDescription([...rows, ["", "skip.header.line.count", "1"]]).storage.format).toBe("text with a header");
});

test("what Apache Hive prints for a map becomes JSON", () => {
  expect(repairJson('{1:{true:[NaN,-Infinity,1.0E7]},-2.5:"a:NaN,\\"{1:"}')).toBe(
    '{"1":{"true":["NaN","-Infinity",1.0E7]},"-2.5":"a:NaN,\\"{1:"}',
  );
});

test.for([
  [
    "array<bigint>",
    "[9007199254740993,null]",
    ["[9223372036854775808]", "[1.0]", '["1"]', "{}", "[[1]]", "[1", "null"],
  ],
  ["array<decimal(3,1)>", "[10.5]", ["[0.15]", "[100]", '["NaN"]']],
  ["array<float>", '[0.5,"NaN"]', ["[0.123456789012]"]],
  ["array<string>", '["1"]', ["[1]", "[true]", '["\\ud800"]']],
  ["map<int,date>", '{"1":"2024-02-29"}', ['{"01":null}', '{"1":"2023-02-29"}', '{"1":null,"1":null}']],
  ["struct<a b:boolean,at:timestamp>", '{"a b":true}', ['{"c":1}', '{"at":"2024-01-01 00:00:00.0000001"}', "[]"]],
] as const)("%s takes only the JSON that it holds exactly", ([declaration, good, bad]) => {
  const { convert } = nestedCheck(parseNested(declaration)!);
  expect(convert(good)).toBe(good);
  for (const text of bad) expect(convert(text), text).toHaveProperty("problem");
});

test("a reply that is cut short, or claims more than it has, is refused", () => {
  const head = "80010002 00000000 00000000 0c0000 0f0001 0b";
  const reply = (rest: string) => Buffer.from((head + rest).replaceAll(" ", ""), "hex");
  expect(decodeReply(reply("00000001 00000001 61 00 00"))[1]).toHaveLength(1);
  for (const rest of ["00000001 00000001 61 00", "7fffffff 00 00", "00000001 ffffffff 00 00"])
    expect(() => decodeReply(reply(rest))).toThrow(/damaged/);
});

test("a port that is not HiveServer2's is named as such", async () => {
  const { host } = await webServer((_, response) => response.end());
  const job = { source: { link: `hive://${host}`, table: "t" }, destination: { link: "out.csv" } };
  expect(await failureOf(job)).toMatch(/does not answer as HiveServer2/);
});
