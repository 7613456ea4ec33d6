import { afterAll, beforeAll, expect, it } from "vitest";
import { createDatabase } from "../testbed/index.ts";
import { startStack, type StackBed } from "./bed/index.ts";
import { databaseWithOrders, ORDER_COUNT, snapshotsOn } from "./orders.ts";

let stack: StackBed;
beforeAll(async () => {
  stack = await startStack({ maxWorkers: 2 });
});
afterAll(() => stack?.stop());

it("verifies before publishing, and later names a missing row", async () => {
  const [from, to] = [await databaseWithOrders("postgres"), await createDatabase("mysql")];
  const source = { link: await stack.link(from), table: "orders" };
  const file = await stack.jobFile({ source, destination: { link: await stack.link(to), verify: true } });
  expect((await stack.cli("run", file)).json).toMatchObject({
    error: null,
    rowsWritten: ORDER_COUNT,
    verification: { matches: true },
  });

  await to.query("DELETE FROM orders WHERE id = 7");
  const { status, json } = await stack.cli("verify", file);

  expect(json.verification?.tables).toMatchObject([
    { sourceRows: ORDER_COUNT, differences: [{ kind: "missing", key: { id: "7" } }] },
  ]);
  expect(status).toBe(1);
  await expect.poll(() => snapshotsOn(from), { timeout: 10_000 }).toBe(0);
});
