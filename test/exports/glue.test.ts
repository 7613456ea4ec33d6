import {
  CreateDatabaseCommand,
  CreateTableCommand,
  GetPartitionsCommand,
  GetTableCommand,
  GlueClient,
} from "@aws-sdk/client-glue";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startMoto } from "../stack/bed/moto.ts";
import { resourcesOf, synthesise } from "../stack/bed/synthesise.ts";
import { databaseWith } from "../support/databases.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { createBucket, freePort } from "../testbed/index.ts";

let glue: GlueClient;
let stop: () => Promise<void>;

beforeAll(async () => {
  const moto = await startMoto(await freePort());
  stop = moto.stop;
  vi.stubEnv("AWS_ENDPOINT_URL_GLUE", moto.address);
  glue = new GlueClient({ endpoint: moto.address });
  await glue.send(new CreateDatabaseCommand({ DatabaseInput: { Name: "lake" } }));
});

afterAll(async () => {
  vi.unstubAllEnvs();
  glue?.destroy();
  await stop?.();
});

async function exporter(table: string) {
  const database = await databaseWith(
    "postgres",
    `CREATE TABLE t ("Id" bigint, amount numeric(12,2), at timestamptz, doc jsonb, kind text, day date);
    INSERT INTO t (kind, day) VALUES ('a/b', '2024-01-01'), (NULL, '2024-01-01'), ('a/b', '2024-01-02')`,
  );
  const { name, endpoint } = await createBucket();
  const job = (destination: object = {}) => ({
    source: { link: database.url, table: "t" },
    destination: {
      link: { url: `s3://${name}/t/`, endpoint },
      table,
      format: "parquet",
      partitionBy: ["day", "kind"],
      glue: { database: "lake" },
      ...destination,
    },
  });
  return { database, job, location: `s3://${name}/t/` };
}

async function entryOf(Name: string) {
  const { Table } = await glue.send(new GetTableCommand({ DatabaseName: "lake", Name }));
  const { Partitions = [] } = await glue.send(new GetPartitionsCommand({ DatabaseName: "lake", TableName: Name }));
  const { Location, Columns = [] } = Table!.StorageDescriptor!;
  return {
    location: Location,
    columns: Columns.map(({ Name, Type }) => `${Name} ${Type}`),
    keys: Table!.PartitionKeys!.map(({ Name, Type }) => `${Name} ${Type}`),
    partitions: Partitions.map(({ Values, StorageDescriptor: own }) => [
      Values,
      own!.Location!.slice(Location!.length),
      own!.Columns!.length,
    ]).sort(),
  };
}

test("an export registers its table and partitions, and later ones keep them true", async () => {
  const { database, job, location } = await exporter("Orders");
  await succeeds(job());
  const first = await entryOf("orders");
  expect(first).toEqual({
    location,
    columns: ["id bigint", "amount decimal(12,2)", "at timestamp", "doc string"],
    keys: ["day date", "kind string"],
    partitions: [
      [["2024-01-01", "__HIVE_DEFAULT_PARTITION__"], "day=2024-01-01/kind=__HIVE_DEFAULT_PARTITION__/", 4],
      [["2024-01-01", "a/b"], "day=2024-01-01/kind=a%2Fb/", 4],
      [["2024-01-02", "a/b"], "day=2024-01-02/kind=a%2Fb/", 4],
    ],
  });
  await succeeds(job({ duplicates: "append" }));
  expect(await entryOf("orders")).toEqual(first);

  await database.query(
    "DELETE FROM t WHERE day < '2024-01-02'; ALTER TABLE t ALTER amount TYPE float8, ADD more smallint",
  );
  expect(await failureOf(job({ duplicates: "append" }))).toMatch(/lake\.orders has another type for amount/);
  await succeeds(job({ duplicates: "replace" }));
  expect(await entryOf("orders")).toMatchObject({
    columns: ["id bigint", "amount double", "at timestamp", "doc string", "more smallint"],
    partitions: [[["2024-01-02", "a/b"], "day=2024-01-02/kind=a%2Fb/", 5]],
  });
});

test("a missing database, and a table of other files, are refused before any file is written", async () => {
  const { job } = await exporter("theirs");
  const TableInput = { Name: "theirs", StorageDescriptor: { Location: "s3://elsewhere/" } };
  await glue.send(new CreateTableCommand({ DatabaseName: "lake", TableInput }));
  expect(await failureOf(job())).toMatch(/lake\.theirs is a table of other files/);
  expect(await failureOf(job({ glue: { database: "pond" } }))).toMatch(/has no database pond/);
  await succeeds(job({ glue: undefined }));
});

test("the stack may register tables in the databases that it is given, and in no other", () => {
  const { template } = synthesise(() => ({ glueDatabases: ["Lake"] }));
  const grants = resourcesOf(template, "AWS::IAM::Policy").flatMap(([id, { Properties }]) => {
    const { Statement } = Properties.PolicyDocument as { Statement: { Action: string[]; Resource: unknown }[] };
    return Statement.filter(({ Action }) => Action.includes("glue:CreateTable")).map(({ Resource }) => [
      /Coordinator|Worker|Janitor|Control|Starter|Api/.exec(id)![0],
      JSON.stringify(Resource).match(/(?<=:)(catalog|database|table)[^"]*/g),
    ]);
  });
  const resources = ["catalog", "database/lake", "table/lake/*"];
  expect(Object.fromEntries(grants)).toEqual(
    Object.fromEntries(["Coordinator", "Janitor", "Control", "Starter", "Api"].map((name) => [name, resources])),
  );
});
