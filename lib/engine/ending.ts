import type { Deadline } from "../contracts/destination.ts";
import { toFailure } from "../contracts/errors.ts";
import { seriesOf, verifiesStaged } from "../job/verification.ts";
import type { Ending, Outcome } from "../store/records.ts";
import { rowsIn } from "./dirty/sets.ts";
import { publish, type Pace } from "./finalise.ts";
import { releaseHolds } from "./holds.ts";
import { summarise } from "./summary.ts";
import type { Turn } from "./turn.ts";
import { visibleRows, withoutStaging, writesDirectly } from "./visible.ts";

/**
 * Ends a slot without publishing, if publishing can still be ruled out. If it cannot, rolls it forward instead.
 * Either way the slot has an outcome once this answers `finished`.
 */
export async function end(turn: Turn, ending: Ending, deadline: Deadline): Promise<Pace> {
  const verdict = await turn.slot.verdict.create(ending);
  const design = await turn.generation.design.get();
  if (design && (await mayBePublishing(turn))) {
    const withdrawn = await (await turn.destination()).withdraw(turn.load(design), turn.slotNumber);
    if (withdrawn === undefined) return "waiting";
    if (!withdrawn) return publish(turn, design, deadline);
  } else if (writesDirectly(design)) {
    // Shuts out slices that are still under way. The run ends even when the destination is out of reach.
    const shut = turn.destination().then((destination) => destination.withdraw(turn.load(design), turn.slotNumber));
    if ((await shut.catch(() => true)) === undefined) return "waiting";
  }
  await recordEnding(turn, verdict === "publish" ? ending : verdict);
  return "finished";
}

/** Like `end`, but gives the slot an outcome even when the destination cannot tell whether it was published. */
export async function endOrDoubt(turn: Turn, ending: Ending, deadline: Deadline): Promise<Pace> {
  try {
    return await end(turn, ending, deadline);
  } catch (error) {
    if (!(await mayBePublishing(turn))) throw error;
    await endUnasked(turn, { status: "failed", failure: toFailure(error) }, error);
    return "finished";
  }
}

/** Ends a slot without asking the destination, and so leaves it in doubt if publishing may have begun. */
export async function endUnasked(turn: Turn, ending: Ending, cause?: unknown): Promise<void> {
  await turn.slot.verdict.create(ending);
  // Later slots do not see this one's verdict, which a late call may still act on.
  const inDoubt = (await mayBePublishing(turn)) ? await turn.run.publishing.create(true) : undefined;
  await recordEnding(turn, { ...ending, inDoubt }, cause);
}

async function mayBePublishing({ job, slot, run }: Turn): Promise<boolean> {
  if (job.verification) return false;
  return (await slot.verdict.get()) === "publish" || (await run.publishing.get()) === true;
}

async function recordEnding(turn: Turn, ending: Ending, cause?: unknown): Promise<void> {
  const staged = await summarise(turn.run);
  const rowsDirty = ending.dirty ? rowsIn(ending.dirty) : staged.rowsDirty;
  const visible = await visibleRows(turn, staged, cause);
  const { rowsWritten = 0, rowsSkipped = 0 } = visible ?? {};
  // The slice that failed has no receipt to count its rows.
  const unreceipted = Math.max(rowsDirty - staged.rowsDirty, 0);
  const rowsRead = Math.max(staged.rowsRead + unreceipted, rowsWritten + rowsSkipped + rowsDirty);
  const summary = { ...staged, rowsWritten, rowsSkipped, rowsRead, rowsDirty };
  const told = visible && !turn.job.destination.staging ? withoutStaging(ending, visible) : ending;
  await turn.slot.ending.create({ ...told, summary, endedAt: new Date().toISOString() });
}

export function failedOnData(outcome: Outcome): boolean {
  return outcome.failure?.kind === "data" && !outcome.inDoubt;
}

/** All that such a run has staged is of an earlier generation, which no resume would use. */
async function wasRefusedAfterRedo(turn: Turn, { failure, inDoubt }: Outcome): Promise<boolean> {
  const isRefused = !inDoubt && (failure?.kind === "refused" || failure?.kind === "invalid");
  return isRefused && turn.generationNumber > 0 && !(await turn.generation.design.get());
}

/**
 * What follows an outcome: frees the source, and removes staged work that no resume will need. Safe to repeat.
 * A call that has `worked` on the run may have been late, and made again what was already removed.
 */
export async function tidy(turn: Turn, outcome: Outcome, worked = false): Promise<void> {
  if (failedOnData(outcome)) await turn.run.discarded.create({ reason: "it failed on its data" });
  else if (await wasRefusedAfterRedo(turn, outcome)) {
    await turn.run.discarded.create({ reason: "it was refused when it started again" });
  }
  const spent = await turn.run.isSpent();
  const openMark = turn.engine.store.openMark(seriesOf(turn.job), turn.run.runId);
  if (spent && !worked && !(await openMark.get())) return release(turn);

  const results = await Promise.allSettled([release(turn), spent && discardStaged(turn)]);
  if (spent && results[1].status === "fulfilled") await openMark.remove();
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

async function release(turn: Turn): Promise<void> {
  if (await turn.slot.released.get()) return;
  for (let generation = 0; generation <= turn.generationNumber; generation++) await releaseHolds(turn, generation);
  await turn.slot.released.create(true);
}

/** Any generation's design serves, since a destination discards them all. */
export async function discardStaged(turn: Turn): Promise<void> {
  const { job } = turn;
  if (job.verification || verifiesStaged(job) || job.source.consistency === "required") await turn.run.scratch.clear();
  if (turn.job.verification) return;
  for (let generation = turn.generationNumber; generation >= 0; generation--) {
    const design = await turn.run.generation(generation).design.get();
    if (!design) continue;
    await (await turn.destination()).discard(turn.load(design));
    break;
  }
  if (turn.job.destination.before.length > 0) await (await turn.destination()).before!.discard(turn.run.runId);
}
