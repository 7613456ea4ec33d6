import type { Sizing, Source } from "../../contracts/source.ts";
import type { Job } from "../../job/job.ts";
import type { LazySession } from "../sql/lazy-session.ts";
import { describeSource, type WarehouseTable } from "./describe.ts";
import { WarehouseReading } from "./reading.ts";
import { isCut } from "./splits.ts";
import type { StageFolder } from "./stage-folder.ts";
import { WORK_PREFIX, type Warehouse } from "./warehouse.ts";

export class WarehouseSource extends WarehouseReading<Warehouse> implements Source {
  readonly #job: Job;

  constructor(ends: { session: LazySession<Warehouse>; stage?: StageFolder }, job: Job) {
    super(ends);
    this.#job = job;
  }

  async describe(): Promise<WarehouseTable[]> {
    return describeSource(await this.session.get(), this.#job);
  }

  async tableNames(): Promise<string[]> {
    const session = await this.session.get();
    const tables = (await session.tables()).filter(({ name }) => !name.startsWith(WORK_PREFIX));
    return tables.map(({ schema, name }) => (schema === session.defaultSchema ? name : `${schema}.${name}`));
  }

  explainCut(table: WarehouseTable, sizing: Sizing): string {
    if (!isCut(table, sizing)) return "one query";
    const { partitionBy, rangesOf } = table.detail;
    const within = rangesOf === undefined ? "hashes of the rows" : `ranges of ${rangesOf}, or else hashes of the rows`;
    return partitionBy.length > 0 ? `partitions (${partitionBy.join(", ")}), and large ones by ${within}` : within;
  }
}
