import { expect, onTestFinished, test } from "vitest";
import { startStack } from "../stack/bed/index.ts";
import { databaseWithItems, ITEMS, itemsIn, SPLIT_SIZE } from "../support/items.ts";
import { hdfsStore } from "../support/server-stores.ts";
import { hiveDatabase } from "./support.ts";

export function describeOnStack() {
  test("the stack loads Hive through HDFS, and reads it back", { timeout: 480_000 }, async () => {
    const stack = await startStack({ maxWorkers: 2 });
    onTestFinished(() => stack.stop());
    const [hive, database, hdfs] = [await hiveDatabase(), await databaseWithItems("postgres"), await hdfsStore()];
    const [lake, shop] = [await stack.declare({ url: hive.url }), await stack.link(database)];
    const stage = { link: await stack.declare({ url: hdfs.link.url }), seenAs: hdfs.link.url.replace(/\/\/.*@/, "//") };
    for (const job of [
      { source: { link: shop, table: "items" }, destination: { link: lake, stage }, splitSize: SPLIT_SIZE },
      { source: { link: lake, table: "items" }, destination: { link: shop, table: "back" } },
    ]) {
      expect((await stack.cli("run", stack.jobFile(job))).json).toMatchObject({ status: "succeeded", error: null });
    }
    expect(await itemsIn(database, "back")).toEqual(ITEMS);
  });
}
