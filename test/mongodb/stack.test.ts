import { afterAll, beforeAll, expect, it } from "vitest";
import { startStack, type StackBed } from "../stack/bed/index.ts";
import { databaseWithItems, ITEMS, itemsIn, SPLIT_SIZE } from "../support/items.ts";
import { createDatabase } from "../testbed/index.ts";
import { mongoWith } from "./place.ts";

let stack: StackBed;
beforeAll(async () => {
  stack = await startStack({ maxWorkers: 2 });
});
afterAll(() => stack?.stop());

it("moves rows into MongoDB and back on the stack", async () => {
  const [from, to, url] = [
    await databaseWithItems("postgres"),
    await createDatabase("postgres"),
    new URL((await mongoWith()).url),
  ];
  const secret = await stack.secret(url.password);
  url.password = "";
  const mongo = await stack.declare({ url: url.href, secret });
  for (const [source, destination] of [
    [await stack.link(from), mongo],
    [mongo, await stack.link(to)],
  ]) {
    const job = { source: { link: source, table: "items" }, destination: { link: destination }, splitSize: SPLIT_SIZE };
    expect((await stack.cli("run", await stack.jobFile(job))).json).toMatchObject({
      error: null,
      rowsWritten: ITEMS.length,
    });
  }
  expect(await itemsIn(to)).toEqual(ITEMS);
});
