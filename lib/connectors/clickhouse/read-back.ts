import type { Load, Target } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { CopyRequest, ReadBack } from "../../contracts/read-back.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job, SqlTemplate } from "../../job/job.ts";
import { Catalogue, type StoredTable } from "./catalogue.ts";
import { describeStored } from "./describe.ts";
import { matchedColumns, placesIn, type ClickHouseTarget } from "./design.ts";
import { TableReading } from "./source.ts";

export class ClickHouseReadBack extends TableReading implements ReadBack {
  async design(tables: Table[]): Promise<Target[]> {
    const targets = [];
    for (const { source, table, relation } of await placesIn(this.client, this.job, tables)) {
      const { columns } = relation ? await matchedColumns(this.job, source, relation as StoredTable) : source;
      const { name } = table;
      targets.push({
        name,
        address: relation?.address,
        columns,
        singleWrite: false,
        wipes: false,
        notes: [],
        detail: { table },
      });
    }
    return targets;
  }

  async describe(load: Load, { table, rows, columns, hidden }: CopyRequest): Promise<Table | undefined> {
    const target = load.targets[table] as ClickHouseTarget;
    if (rows === "staged") {
      throw new FerrylineError(
        "refused",
        `Rows that are staged for ${target.name} cannot be read back, as consistency: required needs of this source. Remove it, and run ferryline verify after the job.`,
      );
    }
    const stored = await new Catalogue(this.client).relation(target.detail.table);
    if (!stored) return undefined;
    const { link, clear, key = [] } = this.job.destination;
    const cleared = typeof clear === "object" ? clear.where : [];
    const conditions: Record<string, SqlTemplate> = { cleared, kept: ["NOT ifNull((", ...cleared, "\n), 0)"] };
    const reading: Job = {
      ...this.job,
      source: { link, consistency: "none", where: conditions[rows], own: { binary: [], final: true } },
      mapping: { ...this.job.mapping, fields: [], exclude: hidden },
    };
    const described = await describeStored(this.client, reading, stored);
    // As the load took them: a string may be bytes, and a time a wall clock.
    const wanted = target.columns.flatMap((column) => (column && columns.includes(column.name) ? [column] : []));
    return { ...described, columns: wanted, key: key.every((name) => columns.includes(name)) ? key : [] };
  }
}
