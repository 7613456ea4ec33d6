import type { Finding } from "../../contracts/check.ts";
import type { Job } from "../../job/job.ts";
import { afterScripts } from "./after.ts";
import type { SqlTarget } from "./design.ts";
import { overwrites } from "./merge.ts";
import type { WorkArea } from "./work-area.ts";

export const WITHOUT_STAGING =
  "Not all or nothing: with staging: false, an existing table is cleared and gets new columns first, and then shows " +
  "each split's rows as they come. A failed or stopped run leaves them there. Each row is still written exactly once.";

/** What `check` says will happen to a table. */
export function actionOn({ detail: { definition, merge } }: SqlTarget, { destination }: Job): string {
  const { clear, onConflict } = destination;
  if (definition) return definition.replaces ? "a new table, in place of the old one" : "a new table";
  if (clear === "all") return "replaces all its rows";
  const clearing = "replaces the rows that clear.where matches";
  if (!merge) return clear === "none" ? "added to its rows" : clearing;
  const fate = !overwrites(merge) ? "is skipped" : `${onConflict}s the table's row`;
  const merging = `merged by (${merge.key.join(", ")}): a row whose key is taken ${fate}`;
  return clear === "none" ? merging : `${clearing}, and is ${merging}`;
}

/** What the user's own SQL takes away from all or nothing. */
export function modeCaveats(area: WorkArea, job: Job): string[] {
  const [first] = afterScripts(area, job).later.flatMap(({ statements }) => statements);
  return [
    ...(job.destination.before.length > 0
      ? ["destination.before commits first, and stays done if the run fails."]
      : []),
    ...(first
      ? [`${first.place}, and whatever follows it, runs once the rows are published, and cannot undo that.`]
      : []),
  ];
}

export function modeFindings({ targets }: WorkArea, { destination: { before, after } }: Job): Finding[] {
  const messages = [
    before.length > 0 &&
      "destination.before was not run. Tables are described as they are now, and a missing one as if the run created it.",
    after.length > 0 && "destination.after was not run, so only a run shows whether the server takes it.",
    targets.some(({ direct, detail }) => direct && detail.merge) &&
      "Merging without staging takes a temporary table. Only a run shows whether the user may create one.",
  ];
  return messages.flatMap((message) => (message ? [{ status: "unproven", about: "destination", message }] : []));
}
