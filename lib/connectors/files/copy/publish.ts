import type { Load, Publication, Step } from "../../../contracts/destination.ts";
import type { FileStore } from "../../../contracts/file-store.ts";
import type { Job } from "../../../job/job.ts";
import { mapConcurrently } from "../concurrently.ts";
import { markerPath, md5Folder } from "../layout.ts";
import type { Ledger } from "../ledger.ts";

/** Of up to a thousand records each. */
const CHUNKS_IN_A_PAGE = 50;

export async function openCopy(store: FileStore, job: Job, ledger: Ledger, generation: number): Promise<void> {
  const marker = markerPath(job);
  if (marker === undefined) return;
  const old = await store.stat(marker);
  if ((await ledger.milestones(generation)).includes("opened")) return;
  if (old) await store.remove([marker]);
  await ledger.add({ generation, milestone: "opened" });
}

/** Writes the records, a page at a time, and then the marker. A position is a page's number. */
export async function finishCopy(
  store: FileStore,
  job: Job,
  ledger: Ledger,
  { runId, generation }: Load,
  { records = [], deadline, from }: Publication,
): Promise<Step<{ files: [] }>> {
  const [folder, marker] = [md5Folder(job), markerPath(job)];
  if (folder === undefined && marker === undefined) return { done: true, files: [] };
  if ((await ledger.milestones(generation)).includes("finished")) return { done: true, files: [] };
  const pages = folder === undefined ? 0 : Math.max(Math.ceil(records.length / CHUNKS_IN_A_PAGE), 1);
  for (let page = (from as number | undefined) ?? 0; page < pages;) {
    const chunks = records.slice(page * CHUNKS_IN_A_PAGE, (page + 1) * CHUNKS_IN_A_PAGE);
    const lines = (await mapConcurrently(chunks, (read) => read()))
      .flat()
      .map((record) => `${JSON.stringify({ ...record, runId })}\n`);
    const name = pages === 1 ? runId : `${runId}-${String(page).padStart(5, "0")}`;
    await store.put(`${folder}${name}.md5.jsonl`, Buffer.from(lines.join("")), "replace");
    if (++page < pages && Date.now() >= deadline.soft) return { done: false, from: page };
  }
  if (marker !== undefined) await store.put(marker, Buffer.alloc(0), "if-absent");
  await ledger.add({ generation, milestone: "finished" });
  return { done: true, files: [] };
}
