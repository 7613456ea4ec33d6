import type { Receipt } from "../contracts/destination.ts";
import type { Sequence } from "./entry.ts";
import { Folder } from "./folder.ts";
import { timesIn, valuesIn } from "./listing.ts";
import type { Pass, PlanPage } from "./records.ts";

/** When something happened to a slice, in milliseconds since the epoch. */
export interface SliceTime {
  split: number;
  sequence: number;
  time: number;
}

/** The splits of a load or of a pass, and how far they have come. */
export abstract class WorkState extends Folder {
  readonly pages = this.sequence<PlanPage>("page");
  readonly #receipts = new Map<string, Receipt>();

  receiptsOf(split: number): Sequence<Receipt> {
    return this.sequence(`receipts/${split}`);
  }

  /** In the order of their rows. */
  async receipts(): Promise<Receipt[]> {
    const receipts = await valuesIn(this.files, `${this.path}receipts/`, this.#receipts);
    return receipts.sort((a, b) => a.split - b.split || a.sequence - b.sequence);
  }

  async receiptTimes(): Promise<SliceTime[]> {
    return (await timesIn(this.files, `${this.path}receipts/`)).map(([name, time]) => {
      const [split, sequence] = name.split("-").map(Number) as [number, number];
      return { split, sequence, time };
    });
  }
}

export class PassState extends WorkState {
  readonly definition = this.entry<Pass>("pass");

  /** What the coordinator has made of the results so far. */
  progress<T>(): Sequence<T> {
    return this.sequence("progress");
  }
}

/** The pass that reads both ends whole. In a run that only verifies, its progress is the run's. */
export const VERIFY_PASS = "verify";
