import type { Journal, Load, Receipt, Slice, SliceInput } from "../../contracts/destination.ts";
import type { Batch } from "../../contracts/rows.ts";
import type { Job } from "../../job/job.ts";
import { rejectOf } from "../../rows/batch.ts";
import { Attempt, isUntried } from "./attempt.ts";
import { claim, distinct, type Holder } from "./claims.ts";
import { overwrites } from "./design.ts";
import { entriesOf, type Entries } from "./entries.ts";
import type { Flaw, KeyedTarget, KeyedWriter, Overwrite } from "./store.ts";

/** How long a worker may go on writing after it last saw that its run has not ended. */
const TRUSTED_MILLISECONDS = 1000;

const TAKEN: Record<Exclude<Holder, "none">, string> = {
  "old row": "its key is taken by a row that was there before. Set destination.onConflict, or clear",
  load: "another row of this load has the same key. Add columns to destination.key, or set destination.onConflict",
};

export interface Writing {
  writer: KeyedWriter;
  job: Job;
  journal: Journal;
  load: Load;
  /** Resolves once what the target held is gone, where it should go. */
  cleared(): Promise<void>;
}

/** Writing a row again changes nothing, so a retry simply writes all of its slice. */
export class SliceWriter {
  readonly #writing: Writing;
  readonly #slice: Slice;
  readonly #input: SliceInput;
  readonly #target: KeyedTarget;
  readonly #attempt: Attempt | undefined;
  readonly #counts = { rowsWritten: 0, rowsSkipped: 0 };
  #isUntried = false;
  #confirmedAt = -Infinity;

  constructor(writing: Writing, slice: Slice, input: SliceInput) {
    this.#writing = writing;
    this.#slice = slice;
    this.#input = input;
    this.#target = writing.load.targets[slice.table] as KeyedTarget;
    this.#attempt = this.#target.detail.isGuarded ? new Attempt(writing.journal, writing.load, slice) : undefined;
  }

  async write(): Promise<Receipt> {
    const attempt = this.#attempt;
    await this.#confirm();
    const earlier = await attempt?.begin();
    if (earlier) return earlier;
    this.#isUntried = attempt?.isUntried ?? (await isUntried(this.#writing.journal, this.#writing.load, this.#slice));

    // The next batch is read while the store works on this one. Rows are rejected only here, one at a time.
    let storing = Promise.resolve(() => Promise.resolve());
    try {
      for await (const batch of this.#input.rows as AsyncIterable<Batch>) {
        const store = await this.#prepare(batch);
        const before = await storing;
        if (attempt && !(await attempt.hasTurn())) return await attempt.successorsReceipt();
        (storing = store()).catch(() => undefined);
        await before();
      }
      await (
        await storing
      )();
    } finally {
      await storing.catch(() => undefined);
    }
    const receipt = { ...this.#slice, ...(await this.#input.tally()), ...this.#counts };
    return attempt ? attempt.finish(receipt) : receipt;
  }

  async #confirm(): Promise<void> {
    const now = Date.now();
    if (now - this.#confirmedAt < TRUSTED_MILLISECONDS) return;
    await this.#input.mandate!.confirm();
    this.#confirmedAt = now;
  }

  /** Rejects what cannot be stored. Answers how to store the rest, which answers how to reject what that turned up. */
  async #prepare(batch: Batch): Promise<() => Promise<() => Promise<void>>> {
    const { writer } = this.#writing;
    const entries = entriesOf(batch, this.#target.detail, writer.options.keySeparator, writer.section);
    const rows: number[] = [];
    for (let row = 0; row < batch.rowCount; row++) {
      const flaw = entries.flaws.get(row) ?? writer.flawOf(this.#target, entries, row);
      if (flaw) await this.#reject(batch, row, flaw);
      else rows.push(row);
    }
    return async () => {
      const flaws = rows.length > 0 ? await this.#store(entries, rows) : [];
      return async () => {
        for (const [row, flaw] of flaws) await this.#reject(batch, row, flaw);
      };
    };
  }

  #reject(batch: Batch, row: number, { reason, column }: Flaw): Promise<void> {
    return this.#input.reject(rejectOf(batch, row, reason, this.#target.columns[column ?? -1]?.name));
  }

  async #store(entries: Entries, given: number[]): Promise<[number, Flaw][]> {
    const { writer, job } = this.#writing;
    const { onConflict } = job.destination;
    // Only a row that is fit to load brings on the clear, so an empty source wipes nothing.
    await this.#writing.cleared();
    await this.#confirm();

    const { rows, taken } = await this.#claim(entries, given);
    const isNew = this.#isUntried && (!overwrites(job) || (this.#target.detail.isVacant && taken.size === 0));
    const overwrite: Overwrite = isNew ? "none" : onConflict === "update" ? "update" : "replace";
    const refused =
      rows.length > 0 ? await writer.put(this.#target, entries, rows, overwrite) : new Map<number, string>();

    const flaws = [...refused].map(([row, reason]): [number, Flaw] => [row, { reason }]);
    for (const [row, holder] of taken) {
      if (onConflict === "dirty") flaws.push([row, { column: this.#target.detail.key[0], reason: TAKEN[holder] }]);
      else if (!refused.has(row)) this.#counts.rowsSkipped++;
    }
    this.#counts.rowsWritten += rows.filter((row) => !taken.has(row) && !refused.has(row)).length;
    return flaws.sort(([a], [b]) => a - b);
  }

  /** A row that overwrites one of the load's is among both, and is counted as skipped in that one's place. */
  async #claim(entries: Entries, given: number[]): Promise<{ rows: number[]; taken: Map<number, keyof typeof TAKEN> }> {
    const attempt = this.#attempt;
    if (!attempt) return { rows: given, taken: new Map() };
    const { writer, job, load } = this.#writing;
    const lastWins = overwrites(job);
    const { kept, repeated } = distinct(entries, given, lastWins ? "last" : "first");
    const mindsOldRows = !lastWins && !this.#target.detail.isVacant;
    const holders = await claim({ writer, load, slice: this.#slice, attempt, mindsOldRows }, entries, kept);
    const taken = new Map<number, keyof typeof TAKEN>(repeated.map((row) => [row, "load"]));
    for (const [index, holder] of holders.entries()) if (holder !== "none") taken.set(kept[index]!, holder);
    return { rows: lastWins ? kept : kept.filter((row) => !taken.has(row)), taken };
  }
}
