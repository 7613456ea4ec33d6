import type { Deadline } from "../contracts/destination.ts";
import { discardEarlierRuns } from "./discard.ts";
import type { Turn } from "./turn.ts";

/** Runs the job's `before` ahead of the first design, which may need what it makes. Answers false while it is not finished. */
export async function runBefore(turn: Turn, deadline: Deadline): Promise<boolean> {
  if (turn.job.destination.before.length === 0 || turn.generationNumber > 0) return true;
  if (await turn.generation.design.get()) return true;
  await discardEarlierRuns(turn, deadline);
  // A source that cannot be read is no reason to have emptied a table.
  await (await turn.source()).describe();
  const destination = await turn.destination();
  return (await destination.before!.run(turn.run.runId, turn.mandate(deadline))).done;
}
