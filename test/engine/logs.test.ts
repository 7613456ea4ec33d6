import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { LogLine } from "../../lib/contracts/log.ts";
import { tableTarget } from "../support/targets.ts";
import { Rig } from "./rig.ts";
import { startedRun } from "./runs.ts";

const told = (lines: LogLine[]) => lines.map(({ level, message }) => `${level} ${message}`);

it("tells a run's story across a stop and a resume, page by page, with no password", async () => {
  const { from, rig, ref } = await startedRun(await tableTarget("postgres", "clear"));
  const { runId } = ref;
  await rig.moveFirst(ref);
  await rig.service.stop(runId);
  const report = await rig.resume(ref);

  const { items, next } = await rig.service.logs({ runId });

  expect(next).toBeUndefined();
  const milestones = told(items).filter((line) => /^\w+ (Accepted|Began,|Stopped|Began to|Succeeded)/.test(line));
  expect(milestones).toEqual([
    "info Accepted a run of job.",
    "info Began, in the job's slot 1.",
    "warn Stopped.",
    "info Began, in the job's slot 2.",
    "info Began to publish.",
    `info Succeeded: ${report.rowsWritten} rows and 0 files written, 0 dirty.`,
  ]);
  const finished = items.filter(({ message }) => message.startsWith("Finished")).map(({ split }) => split);
  expect(finished).toEqual([...Array(report.splits.total).keys()]);
  expect(JSON.stringify(items)).not.toContain(from.password);

  const paged: LogLine[] = [];
  for (let page = await rig.service.logs({ runId, limit: 3 }); ;) {
    paged.push(...page.items);
    if (!page.next) break;
    page = await rig.service.logs({ runId, limit: 3, after: page.next });
  }
  expect(paged).toEqual(items);
});

it("tells what a run waited for, and which split it failed on", async () => {
  const rig = new Rig();
  writeFileSync(join(rig.home, "in.csv"), "a,b\n1,2\n3\n");
  const source = { link: "in.csv", startMarker: { name: "ok", wait: "1m" } };
  const ref = await rig.start({ source, destination: { link: "out.json" } });
  await rig.advance(ref);
  await rig.advance(ref);
  writeFileSync(join(rig.home, "ok"), "");
  const { error } = await rig.finish(ref);

  const { items } = await rig.service.logs({ runId: ref.runId });

  expect(told(items).filter((line) => line.includes("ok is missing"))).toHaveLength(1);
  expect(items.filter(({ level }) => level === "error")).toMatchObject([
    { split: 0, slot: 1 },
    { message: `Failed: ${error}` },
  ]);
  await expect(rig.service.logs({ runId: "../jobs" })).rejects.toThrow("There is no run");
});
