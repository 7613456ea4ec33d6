import { expect, it } from "vitest";
import { PassUnderWay, runPass } from "../../lib/engine/passes/run-pass.ts";
import { total } from "../../lib/engine/summary.ts";
import { Turn } from "../../lib/engine/turn.ts";
import { databaseWithItems, ITEM_COUNT } from "../support/items.ts";
import { tableTarget } from "../support/targets.ts";
import { deadlines, itemsJob, Rig } from "./rig.ts";

it("reads each row once in a pass, across deadlines and repeats, and leaves the load to follow", async () => {
  const rig = new Rig();
  rig.deadline = deadlines.tiny;
  const ref = await rig.start(itemsJob(await databaseWithItems("postgres"), await tableTarget("postgres", "clear")));
  const count = () =>
    Turn.use(rig.engine, ref, (turn) =>
      runPass(turn, "count", rig.deadline(), async () => {
        return { fold: "count", tables: await (await turn.source()).describe(), held: false, input: null };
      }),
    ).catch((error) => (error instanceof PassUnderWay ? error : Promise.reject(error)));

  let passed;
  while ((passed = await count()) instanceof PassUnderWay) {
    if (passed.next === "progress" || passed.next.action !== "work") continue;
    const splits = JSON.parse(String(await rig.engine.store.files.get(passed.next.manifest)));
    await Promise.all([rig.moveAll(splits), rig.moveAll(splits)]);
  }

  expect(total(passed.receipts, "rowsRead")).toBe(ITEM_COUNT);
  expect(passed.receipts.some(({ sequence }) => sequence > 0)).toBe(true);
  expect(await rig.finish(ref)).toMatchObject({ status: "succeeded", rowsRead: ITEM_COUNT });
});
