import { createHmac } from "node:crypto";
import { ListObjectsV2Command } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { CheckReport, JobFile } from "../../lib/index.ts";
import { startStack, type StackBed } from "../stack/bed/index.ts";
import { databaseWith, rowsIn } from "../support/databases.ts";

let stack: StackBed;
beforeAll(async () => {
  stack = await startStack({ maxWorkers: 2 });
});
afterAll(() => stack?.stop());

test("checks a mapping job without storing anything, and then runs it", async () => {
  const from = await databaseWith(
    "postgres",
    `CREATE TABLE t (id int PRIMARY KEY, mail text); INSERT INTO t VALUES (1, 'ada@example.org');
     CREATE TABLE teams AS SELECT 1 AS k, 'red' AS v`,
  );
  const to = await databaseWith("mysql");
  const link = await stack.link(from);
  const key = await stack.secret("a key that is long enough");
  await stack.access.addKey(key);
  const job = stack.jobFile({
    source: { link, table: "t" },
    destination: { link: await stack.link(to) },
    lookups: { teams: { link, table: "teams", key: "k", value: "v" } },
    mapping: {
      fields: [
        { from: "mail", convert: [{ hash: { secret: key } }] },
        { value: null, to: "team", convert: [{ expression: 'Lookup.get("teams", row.id)' }] },
      ],
    },
    sensitive: {},
  });
  const mail = createHmac("sha256", "a key that is long enough").update("ada@example.org").digest("hex");

  const check = await stack.cli<CheckReport>("check", job);

  expect([check.status, check.json.error]).toEqual([0, null]);
  expect(check.json.tables[0]!.sample!.rows).toEqual([{ id: "1", mail, team: "red" }]);
  const { client, name } = stack.stateBucket;
  const { Contents } = await client.send(new ListObjectsV2Command({ Bucket: name }));
  expect(Contents!.map(({ Key }) => Key)).toEqual(["deployment.json"]);
  expect(await to.tables()).toEqual([]);

  expect((await stack.cli("run", job)).json).toMatchObject({ status: "succeeded", error: null });
  expect(await rowsIn(to)).toEqual([["1", mail, "red"]]);
});

test.each<[Partial<JobFile>, RegExp]>([
  [
    { mapping: { fields: [{ from: "id", convert: [{ hash: { key: "${env:KEY}" } }] }] } },
    /does not have your environment/,
  ],
  [{ lookups: { codes: { link: "codes.csv", key: "k", value: "v" } } }, /is a local path/],
])("refuses %j", async (options, message) => {
  const link = await stack.link(await databaseWith("postgres"));
  const job = stack.jobFile({ source: { link, table: "t" }, destination: { link, table: "u" }, ...options });

  for (const command of ["check", "run"]) {
    const { status, json } = await stack.cli(command, job);
    expect([status, json.error]).toEqual([2, expect.stringMatching(message)]);
  }
});
