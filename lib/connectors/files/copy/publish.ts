import type { Load, Publication, Step } from "../../../contracts/destination.ts";
import type { FileStore } from "../../../contracts/file-store.ts";
import type { Job } from "../../../job/job.ts";
import { mapConcurrently } from "../concurrently.ts";
import type { Ledger } from "../ledger.ts";
import { Marker } from "../marker.ts";
import { writeMd5Records } from "../md5-records.ts";

/** Of up to a thousand records each. */
const CHUNKS_IN_A_PAGE = 50;

/** Writes the records, a page at a time, and then the marker. A position is a page's number. */
export async function finishCopy(
  store: FileStore,
  job: Job,
  ledger: Ledger,
  { runId, generation }: Load,
  { records = [], deadline, from }: Publication,
): Promise<Step<{ files: [] }>> {
  if ((await ledger.milestones(generation)).includes("finished")) return { done: true, files: [] };
  const pages = job.destination.md5Records ? Math.max(Math.ceil(records.length / CHUNKS_IN_A_PAGE), 1) : 0;
  for (let page = (from as number | undefined) ?? 0; page < pages;) {
    const chunks = records.slice(page * CHUNKS_IN_A_PAGE, (page + 1) * CHUNKS_IN_A_PAGE);
    const found = await mapConcurrently(chunks, (read) => read());
    await writeMd5Records(store, job, runId, found.flat(), pages === 1 ? undefined : page);
    if (++page < pages && Date.now() >= deadline.soft) return { done: false, from: page };
  }
  await new Marker(store, job, ledger, generation).finish();
  return { done: true, files: [] };
}
