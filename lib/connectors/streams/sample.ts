import { FerrylineError } from "../../contracts/errors.ts";
import type { Column } from "../../contracts/schema.ts";
import { asWhole, unite } from "../../inference/unite.ts";
import { profiled } from "../files/file-columns.ts";
import type { Log, Stretch } from "./log.ts";
import { lengthOf } from "./stretches.ts";

const STRETCHES_SAMPLED = 8;
const SAMPLE_BYTES = 32 * 1024;
/** A log that begins with as many bad entries, and no good one, is taken for another format. */
const MOST_FIRST_REJECTS = 1000;

export interface Sample {
  /** The entries' own. */
  columns: Column[];
  /** For each place that a stretch is long. */
  bytesPerPlace: number;
}

/** Looks at the start of a few stretches, and further only while it has found no row. */
export async function sampleLog(log: Log, name: string, stretches: Stretch[]): Promise<Sample> {
  const shape = await log.shape();
  let columns = profiled(shape);
  let [rows, bytes, places, isWhole] = [0, 0, 0, true];
  const reasons: string[] = [];
  const reject = ({ reason }: { reason: string }): Promise<void> => Promise.resolve(void reasons.push(reason));
  const hasSeenEnough = (): boolean => rows > 0 || reasons.length >= MOST_FIRST_REJECTS;

  for (const [index, stretch] of stretches.entries()) {
    if (index >= STRETCHES_SAMPLED && hasSeenEnough()) {
      isWhole = false;
      break;
    }
    let to = stretch.to;
    for await (const entries of log.read(name, stretch, { stepBytes: SAMPLE_BYTES, reject })) {
      if (entries.batch.rowCount > 0) columns = unite(columns, profiled(shape, entries), name);
      rows += entries.batch.rowCount;
      bytes += entries.batch.bytes.length + (entries.metadata?.bytes.length ?? 0);
      if (entries.next === undefined || !hasSeenEnough()) continue;
      to = entries.next;
      break;
    }
    places += lengthOf({ from: stretch.from, to });
    isWhole &&= to === stretch.to;
  }
  if (rows === 0 && reasons.length > 0 && columns.length === 0) {
    throw new FerrylineError(
      "refused",
      `None of the first ${log.words.entries} of ${name} can be read, so it shows no columns. The first: ${reasons[0]}.`,
    );
  }
  return { columns: isWhole ? asWhole(columns) : columns, bytesPerPlace: Math.max(bytes / (places || 1), 1) };
}
