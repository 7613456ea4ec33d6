import type { Journal, Publication, Published, Step } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import { gather, type Gathered } from "./gather.ts";
import { gone, reveal, versionOf } from "./reveal.ts";
import { token, type Verdict, type WorkTables } from "./work-tables.ts";

/** Each call may gather a plan of its own. The verdict names the one that counts. */
interface Plan {
  id: string;
  tables: Gathered[];
}

const planIn = (verdicts: Verdict[]): string | undefined => verdicts.find((verdict) => "plan" in verdict)?.plan;

const isWithdrawn = (verdicts: Verdict[], slot: number): boolean =>
  verdicts.some((verdict) => "withdrawn" in verdict && verdict.withdrawn >= slot);

export async function withdraw(work: WorkTables, slot: number): Promise<boolean> {
  for (;;) {
    const verdicts = await work.verdicts();
    if (planIn(verdicts)) return false;
    if (slot === 0 || isWithdrawn(verdicts, slot) || (await work.addVerdict(verdicts, { withdrawn: slot })))
      return true;
  }
}

export async function publish(work: WorkTables, journal: Journal, publication: Publication): Promise<Step<Published>> {
  const { slot, receipts, deadline } = publication;
  let offered: string | undefined;
  let verdicts = await work.verdicts();
  for (; !planIn(verdicts); verdicts = await work.verdicts()) {
    if (isWithdrawn(verdicts, slot)) throw new FerrylineError("refused", "The run was stopped before it published.");
    if (offered === undefined) {
      const gathering = await gather(work, publication);
      if (gathering.done.length < work.targets.length) return { done: false, from: gathering };
      await refuseIfOvertaken(work, gathering.done);
      await journal.add({ id: (offered = token()), tables: gathering.done } satisfies Plan);
    }
    await work.addVerdict(verdicts, { plan: offered });
  }

  // Otherwise the run was cleaned up, and the verdict is that of a call that came late.
  const [first] = receipts;
  const witness = work.targets[first!.table]!;
  if (!(await work.exists({ ...witness.detail.table, name: first!.output as string }))) throw gone(witness);
  const { tables } = ((await journal.entries()) as Plan[]).find(({ id }) => id === planIn(verdicts))!;
  const { shown = 0 } = (publication.from ?? {}) as { shown?: number };
  for (let index = shown; index < tables.length; index++) {
    const progress = await reveal(work, work.targets[index]!, tables[index]!, deadline);
    if (progress === "waiting") return { done: false };
    if (progress === "progress") return { done: false, from: { shown: index } };
    if (index + 1 < tables.length && Date.now() >= deadline.soft) return { done: false, from: { shown: index + 1 } };
  }
  return { done: true, files: [] };
}

/** What would stop a publish halfway is better found before it begins. */
async function refuseIfOvertaken(work: WorkTables, gathered: Gathered[]): Promise<void> {
  for (const [index, { name, detail }] of work.targets.entries()) {
    const rebuilds = gathered[index]!.changes.filter(({ how }) => how === "rebuild");
    const partitions = rebuilds.length > 0 ? await work.catalogue.partitions(detail.table) : [];
    const cause =
      (await work.exists(detail.table)) !== (detail.state !== "created")
        ? `${name} was ${detail.state === "created" ? "created" : "dropped"} by someone else during the run`
        : rebuilds.some(({ partition, before }) => versionOf(partitions, partition).version !== before.version) &&
          `Someone else writes to partitions of ${name} that destination.clear must rewrite`;
    // A twin of this call may be that someone.
    if (!cause || planIn(await work.verdicts())) continue;
    throw new FerrylineError("refused", `${cause}. Nothing was published. Run the job again.`);
  }
}
