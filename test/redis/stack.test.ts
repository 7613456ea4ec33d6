import { afterAll, beforeAll, expect, test } from "vitest";
import { startStack, type StackBed } from "../stack/bed/index.ts";
import { databaseWithItems, ITEM_COUNT, ITEMS, itemsIn } from "../support/items.ts";
import { redisDatabase, redisServer } from "./place.ts";

let stack: StackBed;
beforeAll(async () => void (stack = await startStack({ maxWorkers: 2 })));
afterAll(() => stack?.stop());

test("rows go into Redis and back on the stack", async () => {
  const [database, { url, client }, { password }] = [
    await databaseWithItems("postgres"),
    await redisDatabase(),
    await redisServer(),
  ];
  await client.hset("items:0", "note", "old");
  const sql = await stack.link(database);
  const link = await stack.declare({ url: url.replace(`:${password}@`, ""), secret: await stack.secret(password) });
  for (const job of [
    { source: { link: sql, table: "items" }, destination: { link, clear: "all" as const } },
    { source: { link, table: "items", redis: { key: ["id"] } }, destination: { link: sql, table: "back" } },
  ]) {
    expect((await stack.cli("run", stack.jobFile(job))).json).toMatchObject({ error: null, rowsWritten: ITEM_COUNT });
  }
  expect(await itemsIn(database, "back")).toEqual(ITEMS);
});
