import type { Receipt, Tally } from "../contracts/destination.ts";
import { FerrylineError, toFailure } from "../contracts/errors.ts";
import type { RejectRow, Rows } from "../contracts/rows.ts";
import { isBatch } from "../rows/batch.ts";
import type { Design } from "../store/records.ts";
import { SliceRejects } from "./dirty/slice-rejects.ts";
import { withholding } from "./dirty/withholding.ts";
import { expectationsOf } from "./expectations.ts";
import { chain, conversionStage, mappingStage, sensitiveStage } from "./pipeline.ts";
import { readSlice, type Attempt } from "./read-slice.ts";
import type { Turn } from "./turn.ts";

export interface SliceWork extends Attempt {
  design: Design;
}

/** Streams rows from the source, through mapping and checks, into the destination, until the split or the time ends. */
export async function moveSlice(turn: Turn, work: SliceWork): Promise<Receipt> {
  const { design, split } = work;
  if (design.targets[split.table]!.copy) return (await import("./copy/copy-slice.ts")).copySlice(turn, work);
  if (!design.targets[split.table]!.encoding) return stream(turn, work);
  try {
    return await stream(turn, work);
  } catch (error) {
    const { kind } = toFailure(error);
    if (work.signal.aborted || (kind !== "data" && kind !== "refused")) throw error;
    // Encoded rows cannot be told apart or shown. The same rows as text can.
    const targets = design.targets.map((target) => ({ ...target, encoding: undefined }));
    return stream(turn, { ...work, design: { ...design, targets } });
  }
}

async function stream(turn: Turn, work: SliceWork): Promise<Receipt> {
  const { design, split, signal } = work;
  const { engine, job } = turn;
  const { encoding } = design.targets[split.table]!;
  const spell = encoding && design.mappings[split.table]?.touched;
  const lookups = Object.keys(job.lookups).length > 0 ? await turn.generation.lookups.require() : [];
  const changed = job.lossy && {};
  const [, destination, withhold, mapping, ...checks] = await Promise.all([
    // Both ends are logged in to at once.
    turn.source(),
    turn.destination(),
    withholding(job, design, split.table),
    mappingStage(engine, job, design, split.table, lookups),
    sensitiveStage(job, design, split.table),
    conversionStage(job, design, split.table, changed),
  ]);
  const expected = await expectationsOf(design, split.table);
  const pipeline = chain([mapping && withhold.fromMapping(mapping), ...checks]);
  const tally: Tally = { rowsRead: 0, rowsDirty: 0, bytesRead: 0, changed };
  const dirty = new SliceRejects(turn, work.slice);
  const reject: RejectRow = async (rejected) => {
    if (encoding) throw new FerrylineError("data", "A row was rejected.");
    await dirty.add(withhold.fromRecord(rejected));
  };

  async function* rows(): AsyncIterable<Rows> {
    for await (const data of readSlice(turn, design, work, tally, { encoding, spell, reject, expected })) {
      const { batch, rejects } = isBatch(data) ? pipeline.apply(data) : { batch: data, rejects: [] };
      for (const rejected of rejects) await reject(rejected);
      if (batch.rowCount > 0) yield batch;
    }
  }

  signal.throwIfAborted();
  const finalTally = async (): Promise<Tally> => ({ ...tally, ...(await dirty.tally()) });
  const mandate = design.targets[split.table]!.direct && turn.mandate(work.deadline);
  const input = { rows: rows(), reject, mandate, bufferBytes: job.throttle.bufferBytes, tally: finalTally };
  return destination.write(turn.load(design), work.slice, input).catch((error: unknown) => dirty.fail(error));
}
