// What a run reads of each partition, and how the next run knows where to go on.
import { FerrylineError } from "../../contracts/errors.ts";
import type { Memory } from "../../contracts/source.ts";
import type { StreamOptions } from "../../job/systems/streams.ts";
import type { Extent, Log, Stretch } from "./log.ts";

/** By partition. */
export type Reached = Record<number, string>;

/** By cluster and log. Each run passes on those of the runs before it, so only the newest are ever read. */
export type Marks = Record<string, Reached>;

export async function lastMarks(memory: Memory): Promise<Marks> {
  for await (const cursor of memory.cursors()) {
    const { logs } = cursor as { logs?: Marks };
    if (logs) return logs;
  }
  return {};
}

interface Subject {
  name: string;
  words: Log["words"];
  options: StreamOptions;
}

/** `reached` in the answer is what a success leaves. */
export function chooseStretches(
  subject: Subject,
  extents: Extent[],
  last: Reached,
): { stretches: Stretch[]; reached: Reached; notes: string[] } {
  const { name, words, options } = subject;
  const absent = options.partitions?.find((wanted) => !extents.some(({ partition }) => partition === wanted));
  if (absent !== undefined) {
    const known = extents.map(({ partition }) => partition).join(", ");
    throw new FerrylineError("refused", `${name} has no ${words.partition} ${absent}. It has ${known}.`);
  }
  const [stretches, notes]: [Stretch[], string[]] = [[], []];
  const reached = { ...last };
  for (const extent of extents.filter(({ partition }) => options.partitions?.includes(partition) ?? true)) {
    const { partition, first, end, before = end } = extent;
    const mark = last[partition] === undefined ? undefined : BigInt(last[partition]);
    // A start of 0 is the usual way to ask for everything, and one that lies ahead is no gap.
    const start = mark ?? (extent.from && extent.from < first ? extent.from : undefined);
    const gap = start !== undefined && gapAt(subject, extent, start);
    if (gap && options.onGap === "fail") {
      throw new FerrylineError(
        "refused",
        `${gap} To go on with the oldest that are left, set ${words.options}.onGap: skip.`,
      );
    }
    if (gap) notes.push(`${gap} The run went on with the oldest that were left.`);
    const wanted = gap ? first : (mark ?? extent.from ?? first);
    const from = wanted < first ? first : wanted > end ? end : wanted;
    const to = before < from ? from : before > end ? end : before;
    if (from < to)
      stretches.push({ partition, from: String(from), to: String(to), isOldest: from === first && from !== mark });
    // A start that lies ahead must be looked for again next time.
    if (mark !== undefined || extent.from === undefined || extent.from < end) reached[partition] = String(to);
  }
  return { stretches, reached, notes };
}

function gapAt({ name, words }: Subject, { partition, first, end }: Extent, mark: bigint): string | undefined {
  const place = `${words.partition} ${partition} of ${name}`;
  if (mark < first)
    return `Some ${words.entries} in ${place} expired before the job read them: those from ${mark} up to ${first}.`;
  if (mark > end)
    return `The last run read ${place} up to ${mark}, but it now ends at ${end}. It may have been made anew.`;
  return undefined;
}

export function lengthOf({ from, to }: Pick<Stretch, "from" | "to">): number {
  return Number(BigInt(to) - BigInt(from));
}
