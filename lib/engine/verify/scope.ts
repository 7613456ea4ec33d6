import type { Target } from "../../contracts/destination.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import { isFileLink } from "../../job/link.ts";
import { tableJob } from "../../job/tables.ts";

/** Which of a target's rows must have an equal in the source: those that are staged, all, those that `clear.where` names, or none. */
export type Owned = "staged" | "all" | "cleared" | "none";

export function merges({ destination }: Job): boolean {
  return destination.onConflict !== "dirty";
}

/** `last` is the target as the job's last successful run found it. */
export function ownedBy(job: Job, table: Table, last: Target | undefined): Owned {
  const { source, destination, verification } = tableJob(job, table);
  if (verification!.allowExtra) return "none";
  if (isFileLink(destination.link)) return destination.duplicates === "append" ? "none" : "all";
  if (destination.clear === "all" || destination.create === "recreate" || destination.requireEmpty) return "all";
  if (destination.clear !== "none") return "cleared";
  const isPartial = source.where !== undefined || Boolean(source.moreWhere?.length) || verification!.incremental;
  // A plain job appends too, but an extra row is far more often a fault than another's, unless rows were there before.
  return isPartial || merges(job) || (last && !last.empty) ? "none" : "all";
}
