import type { Job } from "../../job/job.ts";
import type { SqlTarget } from "./design.ts";
import { overwrites } from "./merge.ts";

/** What `check` says will happen to a table. */
export function actionOn({ detail: { definition, merge } }: SqlTarget, { destination }: Job): string {
  const { clear, onConflict } = destination;
  if (definition) return "a new table";
  if (clear === "all") return "replaces all its rows";
  const clearing = "replaces the rows that clear.where matches";
  if (!merge) return clear === "none" ? "added to its rows" : clearing;
  const fate = !overwrites(merge) ? "is skipped" : `${onConflict}s the table's row`;
  const merging = `merged by (${merge.key.join(", ")}): a row whose key is taken ${fate}`;
  return clear === "none" ? merging : `${clearing}, and is ${merging}`;
}
