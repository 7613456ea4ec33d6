import type { Explanation } from "../../contracts/check.ts";
import type {
  Destination,
  Journal,
  Load,
  Publication,
  Published,
  Receipt,
  Slice,
  SliceInput,
  Step,
} from "../../contracts/destination.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import type { Client } from "./client.ts";
import { designTargets, type ClickHouseTarget } from "./design.ts";
import { explainLoad } from "./explain.ts";
import { publish, withdraw } from "./publish.ts";
import { WorkTables } from "./work-tables.ts";
import { writeSlice } from "./write.ts";

export class ClickHouseDestination implements Destination {
  readonly #client: Client;
  readonly #job: Job;
  readonly #journal: Journal;

  constructor(client: Client, job: Job, journal: Journal) {
    this.#client = client;
    this.#job = job;
    this.#journal = journal;
  }

  design(tables: Table[]): Promise<ClickHouseTarget[]> {
    return designTargets(this.#client, this.#job, tables);
  }

  async reach(): Promise<void> {
    await this.#client.server();
  }

  explain(load: Load): Promise<Explanation> {
    return explainLoad(this.#work(load));
  }

  async prepare(load: Load): Promise<void> {
    if (load.generation > 0) await this.#work(load).drop(load.generation);
  }

  write(load: Load, slice: Slice, input: SliceInput): Promise<Receipt> {
    return writeSlice(this.#work(load), this.#job.timeZone, slice, input);
  }

  publish(load: Load, publication: Publication): Promise<Step<Published>> {
    return publish(this.#work(load), this.#journal, publication);
  }

  withdraw(load: Load, slot: number): Promise<boolean> {
    return withdraw(this.#work(load), slot);
  }

  discard(load: Load): Promise<void> {
    return this.#work(load).drop();
  }

  close(): Promise<void> {
    return Promise.resolve(this.#client.close());
  }

  #work(load: Load): WorkTables {
    return new WorkTables(this.#client, load);
  }
}
