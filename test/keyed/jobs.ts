import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { DirtyRow } from "../../lib/contracts/report.ts";
import { Rig } from "../engine/rig.ts";
import { succeeds } from "../support/run-job.ts";
import { tempFolder } from "../testbed/index.ts";

export const into = ({ link }: { link: object }, more: object = {}) => ({ link, table: "t", ...more });

export function csvSource(text: string) {
  const link = join(tempFolder(), "t.csv");
  writeFileSync(link, text);
  return { link };
}

/** The report, with its dirty rows. */
export async function withDirty(job: object, rig = new Rig()) {
  const report = await rig.finish(await rig.start({ dirty: { limit: 1000 }, ...job }));
  expect(report.error).toBeNull();
  const dirty: DirtyRow[] = [];
  for (let from; ;) {
    const page = await rig.service.dirty({ runId: report.runId, from });
    dirty.push(...JSON.parse(Buffer.from(page.base64, "base64").toString()));
    if (!(from = page.next)) return { ...report, dirty };
  }
}

/** A header, and then the lines in their sorted order. */
export async function exported(source: object): Promise<string[]> {
  const link = join(tempFolder(), "out.csv");
  await succeeds({ source, destination: { link } });
  const [header, ...lines] = readFileSync(link, "utf8").trimEnd().split("\n");
  return [header!, ...lines.sort()];
}
