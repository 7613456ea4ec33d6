// Tells a key that another row has from one that an earlier attempt at the same row wrote.
//
// Before a row is written, a mark is added to its key's history: `GENERATION,SPLIT,ATTEMPT,EXISTED;`. Every write follows
// a mark, so the first mark says truly whether the key was there before the run, and the generation's first gives the
// key to one split. Within that split, only the marks of attempts whose rows count stand for a row.
import type { Load, Slice } from "../../contracts/destination.ts";
import type { Attempt } from "./attempt.ts";
import type { Entries } from "./entries.ts";
import type { KeyedTarget, KeyedWriter } from "./store.ts";

/** Who else has a row's key: nobody, a row that was there before the run, or another row of the load. */
export type Holder = "none" | "old row" | "load";

export interface Claimant {
  writer: KeyedWriter;
  load: Load;
  slice: Slice;
  attempt: Attempt;
  /** Whether old rows are in the way. */
  mindsOldRows: boolean;
}

/** One for each of the rows, whose keys differ. */
export async function claim(
  { writer, load, slice, attempt, mindsOldRows }: Claimant,
  entries: Entries,
  rows: number[],
): Promise<Holder[]> {
  const generation = `${load.generation},`;
  const split = `${generation}${slice.split},`;
  const [absent, present] = [`${split}${attempt.id},0;`, `${split}${attempt.id},1;`];
  const existing = mindsOldRows ? await writer.exists(load.targets[slice.table] as KeyedTarget, entries, rows) : [];
  const marks = rows.map((_, index) => (existing[index] ? present : absent));
  const counting = new Set(attempt.ids);

  return (await writer.mark(load, slice.table, entries, rows, marks)).map((history) => {
    if (history === absent) return "none";
    const all = history.split(";").slice(0, -1);
    if (mindsOldRows && all[0]!.endsWith(",1")) return "old row";
    if (!all.find((mark) => mark.startsWith(generation))!.startsWith(split)) return "load";
    return all.slice(0, -1).some((mark) => counting.has(mark.split(",")[2]!)) ? "load" : "none";
  });
}

/** Parts the rows into one for each key and the others. Both keep their order. */
export function distinct(
  { keys, keyEnds }: Entries,
  rows: number[],
  keeps: "first" | "last",
): { kept: number[]; repeated: number[] } {
  const seen = new Set<string>();
  const [kept, repeated]: [number[], number[]] = [[], []];
  for (const row of keeps === "first" ? rows : rows.toReversed()) {
    const { size } = seen;
    seen.add(keys.toString("latin1", keyEnds[row], keyEnds[row + 1]));
    (seen.size > size ? kept : repeated).push(row);
  }
  return keeps === "first" ? { kept, repeated } : { kept: kept.reverse(), repeated: repeated.reverse() };
}
