import type { Deadline, Publication, Published, Step } from "../../contracts/destination.ts";
import { FerrylineError, PartlyPublishedError } from "../../contracts/errors.ts";
import type { Job } from "../../job/job.ts";
import { inSteps } from "../documents/overlap.ts";
import { countOf } from "./catalogue.ts";
import { Code, unless } from "./errors.ts";
import { mergeInto } from "./merge.ts";
import { buildIndexes } from "./settle.ts";
import type { WorkArea } from "./work-area.ts";
import { unwrapped } from "./write.ts";

const PAGE_SIZE = 5000;

interface Place {
  table: number;
  /** How many documents of a merge are in. */
  passed: number;
}

/** Counts rows that readers of the destination can now see. */
type Show = (rows: number) => void;

/** One collection after another. Once begun, it rolls forward. */
export async function publish(area: WorkArea, job: Job, { deadline, from }: Publication): Promise<Step<Published>> {
  const entries = await area.entries();
  const counts = entries.find((entry) => entry.counts)!.counts!;
  const done = { done: true as const, files: [], rowsSkipped: counts.reduce((sum, { skipped }) => sum + skipped, 0) };
  if (entries.some(({ milestone }) => milestone === "published")) return done;
  if (!entries.some(({ milestone }) => milestone)) await area.note({ milestone: "publishing" });

  const first = (from as Place | undefined) ?? { table: 0, passed: 0 };
  let shown = counts.slice(0, first.table).reduce((sum, { kept }) => sum + kept, first.passed);
  const show: Show = (rows) => void (shown += rows);
  const left = await inSteps(first, deadline, async (place) => {
    const { table } = place;
    const { kept } = counts[table]!;
    if (area.targets[table]!.detail.mode !== "merge") await swap(area, table, kept, show);
    else {
      const passed = await merge(area, job, place, kept, deadline, show);
      if (passed < kept) return { table, passed };
    }
    return table + 1 < counts.length ? { table: table + 1, passed: 0 } : undefined;
  }).catch((error: unknown) => {
    throw error instanceof FerrylineError && shown > 0 ? new PartlyPublishedError(error, shown) : error;
  });
  if (left) return { done: false, from: left };
  await area.note({ milestone: "published" });
  return done;
}

function lost(area: WorkArea, table: number): FerrylineError {
  return new FerrylineError(
    "refused",
    `Documents that were staged for ${area.targets[table]!.name} are gone. Discard the run, and run the job again.`,
  );
}

async function swap(area: WorkArea, table: number, kept: number, show: Show): Promise<void> {
  const { name, detail } = area.targets[table]!;
  const finished = area.finished(table);
  // A late call may have made a collection of that name again, which must not replace what is published.
  if ((await countOf(area.session, finished, kept)) === kept) {
    await area.note({ renaming: table });
    await area
      .rename(finished, name, detail.mode === "swap")
      .catch(unless(Code.noCollection, ...(kept === 0 ? [Code.collectionExists] : [])));
  } else if (!(await area.entries()).some(({ renaming }) => renaming === table)) {
    throw lost(area, table);
  }
  show(kept);
  await buildIndexes(
    area.session,
    name,
    detail.indexes.filter(({ expires }) => expires),
  );
}

async function merge(
  area: WorkArea,
  job: Job,
  { table, passed }: Place,
  kept: number,
  deadline: Deadline,
  show: Show,
): Promise<number> {
  const target = area.targets[table]!;
  const find = { find: area.name(table, "sealed"), sort: { _id: 1 }, skip: passed };
  for await (const page of area.session.pages(find, PAGE_SIZE)) {
    const refusal = await mergeInto(
      area.session,
      target,
      job.destination.onConflict,
      page.map((each) => unwrapped(target.detail, each)),
    );
    show(page.length - (refusal?.count ?? 0));
    if (refusal) {
      throw new FerrylineError("refused", `${target.name} refused a document: ${refusal.cause}. Remove the cause.`);
    }
    passed += page.length;
    if (Date.now() >= deadline.soft) return passed;
  }
  if (passed < kept) throw lost(area, table);
  return passed;
}
