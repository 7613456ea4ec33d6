import { MongoClient } from "mongodb";
import { expect, onTestFinished, test } from "vitest";
import { csvFile } from "../dirty/support.ts";
import { openSource } from "../support/open-ends.ts";
import { succeeds } from "../support/run-job.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { startMongoMember } from "../testbed/servers/mongodb.ts";

test("writes to the primary among the hosts, and reads from a secondary that is named alone", async () => {
  const [primary, secondary] = await Promise.all([onDemand(startMongoMember)(), onDemand(startMongoMember)()]);
  const client = new MongoClient(`mongodb://${primary}`, { directConnection: true });
  onTestFinished(() => client.close());
  const admin = client.db("admin");
  const members = [
    { _id: 0, host: primary },
    { _id: 1, host: secondary, priority: 0 },
  ];
  await admin.command({ replSetInitiate: { _id: "set", members, settings: { electionTimeoutMillis: 2000 } } });
  await expect.poll(async () => (await admin.command({ hello: 1 })).isWritablePrimary, { timeout: 60_000 }).toBe(true);

  const destination = { link: `mongodb://${secondary},${primary}/db?replicaSet=set`, table: "t", key: "id" };
  for (const rows of ["id\n1\n", "id\n2\n"]) await succeeds({ source: { link: csvFile(rows) }, destination });
  expect(await client.db("db").collection("t").distinct("id")).toEqual([1, 2]);

  expect((await openSource({ url: `mongodb://${secondary}/db` }, { table: "t" })).table.key).toEqual(["_id"]);
  await expect(openSource({ url: `mongodb://${secondary},${secondary}/db` }, { table: "t" })).rejects.toThrow(
    "None of the link's hosts is the primary",
  );
});
