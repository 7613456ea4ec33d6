import type { Receipt, Tally } from "../../contracts/destination.ts";
import type { Rows } from "../../contracts/rows.ts";
import type { Pass } from "../../store/records.ts";
import { readSlice, type Attempt, type SliceReadOptions } from "../read-slice.ts";
import type { Turn } from "../turn.ts";

export interface PassSlice<Input> {
  turn: Turn;
  pass: Pass<Input>;
  attempt: Attempt;
  /** What the receipt will say. `read` keeps it; a fold that reads by other means sets `end` to be called again. */
  tally: Tally;
  /** The slice's rows. A fold that leaves them early has seen enough, and the split counts as finished. */
  read: (options: SliceReadOptions) => AsyncIterable<Rows>;
}

/** Answers plain JSON, which is stored and which the coordinator reads for all slices at once: keep it small. */
export type Fold<Input, Result> = (slice: PassSlice<Input>) => Promise<Result>;

/** Each loads on first use. */
const FOLDS = {
  profile: async () => (await import("./profile.ts")).profileRows,
  print: async () => (await import("../verify/folds.ts")).printSlice,
  seek: async () => (await import("../verify/folds.ts")).seekRows,
  files: async () => (await import("../copy/compare-files.ts")).compareSlice,
} satisfies Record<string, () => Promise<Fold<never, unknown>>>;

export type FoldName = keyof typeof FOLDS;

export async function foldSlice(turn: Turn, pass: Pass, attempt: Attempt): Promise<Receipt> {
  const fold: Fold<never, unknown> = await FOLDS[pass.fold as FoldName]();
  const tally: Tally = { rowsRead: 0, rowsDirty: 0, bytesRead: 0 };
  const read = (options: SliceReadOptions): AsyncIterable<Rows> => readSlice(turn, pass, attempt, tally, options);
  const output = await fold({ turn, pass: pass as Pass<never>, attempt, tally, read });
  return { ...attempt.slice, ...tally, rowsWritten: 0, output };
}
