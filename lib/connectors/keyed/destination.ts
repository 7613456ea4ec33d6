import type { Explanation } from "../../contracts/check.ts";
import type {
  Destination,
  Journal,
  Load,
  Mandate,
  Published,
  Receipt,
  Register,
  Slice,
  SliceInput,
  Step,
} from "../../contracts/destination.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import { designTargets } from "./design.ts";
import { explainLoad } from "./explain.ts";
import type { KeyedTarget, KeyedWriter } from "./store.ts";
import { SliceWriter } from "./write.ts";

/** Nothing is staged: each row shows as soon as it is written. */
export class KeyedDestination implements Destination {
  readonly #writer: KeyedWriter;
  readonly #job: Job;
  readonly #journal: Journal;
  readonly #cleared = new Set<string>();

  constructor(writer: KeyedWriter, job: Job, journal: Journal) {
    this.#writer = writer;
    this.#job = job;
    this.#journal = journal;
  }

  async design(tables: Table[]): Promise<KeyedTarget[]> {
    const onceEmpty = (await this.#onceEmpty()?.read())?.state ?? [];
    return designTargets(this.#writer, this.#job, tables, { forReading: false, onceEmpty });
  }

  reach(): Promise<void> {
    return this.#writer.reach();
  }

  explain(load: Load): Promise<Explanation> {
    return explainLoad(this.#writer, this.#job, load.targets as KeyedTarget[]);
  }

  async prepare(load: Load): Promise<void> {
    const empty = load.targets.filter((target) => target.empty).map(({ address }) => address!);
    await Promise.all([this.#onceEmpty()!.change(0, empty), this.#writer.prepare(load)]);
  }

  write(load: Load, slice: Slice, input: SliceInput): Promise<Receipt> {
    const cleared = (): Promise<void> => this.#clear(load, slice.table, input.mandate);
    const writing = { writer: this.#writer, job: this.#job, journal: this.#journal, load, cleared };
    return new SliceWriter(writing, slice, input).write();
  }

  async settle(load: Load): Promise<Step<{ notes?: string[] }>> {
    // No row of an empty source has brought on the clear.
    for (const table of load.targets.keys()) await this.#clear(load, table);
    return { done: true, notes: await this.#writer.settle?.(load) };
  }

  publish(): Promise<Step<Published>> {
    return Promise.resolve({ done: true, files: [] });
  }

  /** By the time that a publish could begin, all rows show. */
  withdraw(): Promise<boolean> {
    return Promise.resolve(false);
  }

  discard(load: Load): Promise<void> {
    return this.#writer.discard(load);
  }

  close(): Promise<void> {
    return Promise.resolve(this.#writer.close());
  }

  #onceEmpty(): Register<string[]> | undefined {
    return this.#journal.register?.("empty");
  }

  async #clear(load: Load, table: number, mandate?: Mandate): Promise<void> {
    const name = `cleared-${load.generation}-${table}`;
    if (!(load.targets[table] as KeyedTarget).detail.clears || this.#cleared.has(name)) return;
    const done = this.#journal.register!<true>(name);
    const isDue = async (): Promise<boolean> => {
      await mandate?.confirm();
      return !(await done.read()).state;
    };
    if (await isDue()) await this.#writer.clear(load, table, isDue);
    await done.change(0, true);
    this.#cleared.add(name);
  }
}
