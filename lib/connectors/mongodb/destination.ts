import pMap from "p-map";
import type { Explanation } from "../../contracts/check.ts";
import type {
  Deadline,
  Destination,
  Journal,
  Load,
  Publication,
  Published,
  Receipt,
  Sifted,
  Slice,
  SliceInput,
  Step,
} from "../../contracts/destination.ts";
import type { Reject } from "../../contracts/rows.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import { targetNames } from "../documents/names.ts";
import { dirtyRows } from "./aside.ts";
import { collectionNames } from "./catalogue.ts";
import { designTarget, objectionToName, type MongoTarget } from "./design.ts";
import { Code, unless } from "./errors.ts";
import { explainLoad } from "./explain.ts";
import { publish } from "./publish.ts";
import type { MongoSession } from "./session.ts";
import { Settler } from "./settle.ts";
import { WorkArea, type Entry } from "./work-area.ts";
import { stageSlice, type Output } from "./write.ts";

const TABLES_AT_ONCE = 4;

export function designTargets(
  session: MongoSession,
  job: Job,
  tables: Table[],
  distrusted: Entry[] = [],
): Promise<MongoTarget[]> {
  const design = (name: string, index: number): Promise<MongoTarget> =>
    designTarget(
      session,
      job,
      tables[index]!,
      name,
      distrusted.some(({ distrusts }) => distrusts === name),
    );
  return pMap(targetNames(job, tables, "collection", objectionToName), design, { concurrency: TABLES_AT_ONCE });
}

export class MongoDestination implements Destination {
  readonly #session: MongoSession;
  readonly #job: Job;
  readonly #journal: Journal;

  constructor(session: MongoSession, job: Job, journal: Journal) {
    this.#session = session;
    this.#job = job;
    this.#journal = journal;
  }

  async design(tables: Table[]): Promise<MongoTarget[]> {
    return designTargets(this.#session, this.#job, tables, (await this.#journal.entries()) as Entry[]);
  }

  async reach(): Promise<void> {
    await collectionNames(this.#session);
  }

  explain({ targets }: Load): Promise<Explanation> {
    return Promise.resolve(explainLoad(this.#job, targets as MongoTarget[]));
  }

  async prepare(load: Load): Promise<void> {
    const area = this.#area(load);
    if (load.generation > 0) await area.drop(load.generation);
    for (const table of load.targets.keys()) {
      await this.#session.command({ create: area.name(table, "open") }).catch(unless(Code.collectionExists));
    }
  }

  write(load: Load, slice: Slice, input: SliceInput): Promise<Receipt<Output>> {
    return stageSlice(this.#area(load), slice, input);
  }

  settle(load: Load, deadline: Deadline, sifted: Sifted | undefined, receipts: Receipt[] = []): Promise<Step> {
    return new Settler(this.#area(load), this.#job, receipts as Receipt<Output>[], deadline).settle(!!sifted?.rounds);
  }

  /** Settling has already put the dirty documents aside. */
  sift(): Promise<Step> {
    return Promise.resolve({ done: true });
  }

  async *siftedRows(load: Load, round: number, table: number): AsyncIterable<Reject> {
    if (round === 0) yield* dirtyRows(this.#area(load), table);
  }

  publish(load: Load, publication: Publication): Promise<Step<Published>> {
    return publish(this.#area(load), this.#job, publication);
  }

  /** No transaction can rule a publish out, so one that may have begun rolls forward. Slot 0 only asks. */
  async withdraw(load: Load, slot: number): Promise<boolean> {
    return slot === 0 && !(await this.#area(load).entries()).some(({ milestone }) => milestone);
  }

  discard(load: Load): Promise<void> {
    return this.#area(load).drop(Infinity);
  }

  close(): Promise<void> {
    return this.#session.close();
  }

  #area(load: Load): WorkArea {
    return new WorkArea(this.#session, this.#journal, load);
  }
}
