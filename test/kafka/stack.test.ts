import { afterAll, beforeAll, expect, it } from "vitest";
import { modernDatabase } from "../clickhouse/support.ts";
import { startStack, type StackBed } from "../stack/bed/index.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { startMockCluster } from "./mock.ts";

const mock = onDemand(startMockCluster);
let stack: StackBed;
beforeAll(async () => {
  stack = await startStack({ maxWorkers: 2 });
});
afterAll(() => stack?.stop());

it("loads a topic into ClickHouse on the stack, and goes on from there", async () => {
  const [cluster, to] = [await mock(), await modernDatabase()];
  const topic = await cluster.createTopic();
  const destination = { link: await stack.declare({ url: to.url.replace(/tester:.*@/, "") }), table: "t" };
  const file = await stack.jobFile({
    name: "events",
    source: { link: await stack.declare({ url: cluster.url }), table: topic },
    destination,
  });
  for (const id of [1, 2]) {
    await cluster.produce(topic, [{ value: `{"id":${id}}` }], { "compression.type": "snappy" });
    expect((await stack.cli("run", file)).json).toMatchObject({ error: null, rowsWritten: 1 });
  }
  expect(await to.rows(["id"], "t ORDER BY id")).toEqual([["1"], ["2"]]);
});
