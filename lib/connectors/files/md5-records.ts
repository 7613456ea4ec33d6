import type { FileStore } from "../../contracts/file-store.ts";
import type { Job } from "../../job/job.ts";
import { md5Folder } from "./layout.ts";

/** Writes a run's records, or one numbered page of them, where the job asks for that. Safe to repeat. */
export async function writeMd5Records(
  store: FileStore,
  job: Job,
  runId: string,
  records: object[],
  page?: number,
): Promise<void> {
  const folder = md5Folder(job);
  if (folder === undefined) return;
  const name = page === undefined ? runId : `${runId}-${String(page).padStart(5, "0")}`;
  const lines = records.map((record) => `${JSON.stringify({ ...record, runId })}\n`);
  await store.put(`${folder}${name}.md5.jsonl`, Buffer.from(lines.join("")), "replace");
}
