import { FerrylineError } from "../contracts/errors.ts";
import type { Batch, Reject } from "../contracts/rows.ts";
import type { Column, LossCounts, Table } from "../contracts/schema.ts";
import type { Job } from "../job/job.ts";
import { planConversion } from "../rows/convert.ts";
import type { Design, Lookups } from "../store/records.ts";
import type { Engine } from "./engine.ts";

/** One step between source and destination. The rejects are in the mapped columns. */
export interface Stage {
  apply(batch: Batch): { batch: Batch; rejects: Reject[] };
}

/** A table as the destination sees it. */
export function mappedTable({ tables, mappings }: Pick<Design, "tables" | "mappings">, index: number): Table {
  return mappings[index]?.table ?? tables[index]!;
}

export async function mappingStage(
  engine: Engine,
  job: Job,
  design: Design,
  index: number,
  lookups: Lookups,
): Promise<Stage | undefined> {
  const plan = design.mappings[index];
  if (!plan) return undefined;
  const { createMapper } = await import("../mapping/mapper.ts");
  return createMapper(job, design.tables[index]!, plan, {
    lookups: new Map(lookups.map(([name, entries]) => [name, new Map(entries)])),
    secret: (reference) => engine.readSecret(reference),
  });
}

/** Fails the run at the first sensitive value in a field that is not masked. */
export async function sensitiveStage(job: Job, design: Design, index: number): Promise<Stage | undefined> {
  if (job.sensitive.scan !== "all") return undefined;
  const { createScanner } = await import("../mapping/sensitive/scanner.ts");
  const table = mappedTable(design, index);
  const scanner = createScanner(job.sensitive, table, design.mappings[index] ?? undefined);
  return {
    apply(batch) {
      const [hit] = scanner.scan(batch);
      if (hit) throw sensitiveError(table, hit);
      return { batch, rejects: [] };
    },
  };
}

export function sensitiveError(table: Table, { column, rule }: { column: string; rule: string }): FerrylineError {
  return new FerrylineError(
    "data",
    `The column ${column} of ${table.name} holds sensitive data, by the rule ${rule}. Mask, hash or exclude it, or name it in sensitive.allow.`,
  );
}

export function hasUntyped(columns: Column[]): boolean {
  return columns.some(({ untyped }) => untyped);
}

export async function conversionStage(
  job: Job,
  design: Design,
  index: number,
  changed?: LossCounts,
): Promise<Stage | undefined> {
  const [{ columns }, target] = [mappedTable(design, index), design.targets[index]!];
  if (!hasUntyped(columns)) return planConversion(columns, target.columns, job.timeZone, changed);
  const spelling = await (await import("../inference/stage.ts")).spellingStage(columns, target);
  return chain([spelling.stage, await planConversion(spelling.columns, target.columns, job.timeZone, changed)]);
}

export function chain(stages: (Stage | undefined)[]): Stage {
  const present = stages.filter((stage) => stage !== undefined);
  return {
    apply: (first) =>
      present.reduce(
        (before, stage) => {
          const { batch, rejects } = stage.apply(before.batch);
          return { batch, rejects: before.rejects.concat(rejects) };
        },
        { batch: first, rejects: [] as Reject[] },
      ),
  };
}
