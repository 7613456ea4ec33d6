import type { Publication } from "../../contracts/destination.ts";
import type { Job } from "../../job/job.ts";
import { fence } from "./gate.ts";
import { renamesOf } from "./new-tables.ts";
import type { Action } from "./perform.ts";
import { runScripts, scriptActions, scriptsOf, type Script } from "./user-sql.ts";
import { PUBLISHED, type WorkArea } from "./work-area.ts";

/** `destination.after`: what the publishing transaction can hold, and what has to follow it. */
export function afterScripts(area: WorkArea, job: Job): { within: Script[]; later: Script[] } {
  const scripts = scriptsOf(area.writer, area.syntax, job, "after");
  if (scripts.length === 0) return { within: [], later: [] };
  const { transactional, statements } = renamesOf(area);
  const seesAllTables = transactional || statements.length === 0;
  const count = seesAllTables && !scripts[0]!.apart ? 1 : 0;
  return { within: scripts.slice(0, count), later: scripts.slice(count) };
}

export function afterActions(area: WorkArea, job: Job): Action[] {
  const { within } = afterScripts(area, job);
  return within.flatMap((script) => scriptActions(area, script, job.timeZone, "Nothing was published."));
}

/** Call it once the rows are published. Answers false while it is not finished. */
export function runAfter(area: WorkArea, job: Job, { slot, deadline }: Publication): Promise<boolean> {
  const outcome = "The rows are published.";
  const fences = [fence(area, `name = 'verdict' AND amount = ${PUBLISHED}`)];
  const run = { moment: "after" as const, timeZone: job.timeZone, slot, deadline, outcome, fences };
  return runScripts(area, afterScripts(area, job).later, run);
}
