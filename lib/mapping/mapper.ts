import { FerrylineError } from "../contracts/errors.ts";
import type { Batch, Reject } from "../contracts/rows.ts";
import type { Table } from "../contracts/schema.ts";
import type { Job, SecretReference } from "../job/job.ts";
import { tableJob } from "../job/tables.ts";
import { withoutRows } from "../rows/batch-edits.ts";
import { rejectOf, rowValues } from "../rows/batch.ts";
import { compileChain, type Step } from "./chain.ts";
import { evaluate } from "./converters/evaluate.ts";
import { hasher } from "./converters/hash.ts";
import { masker } from "./converters/mask.ts";
import { removeLineBreaks, replacer, reverse, trim, unpad } from "./converters/text.ts";
import { Draft } from "./draft.ts";
import type { MappingPlan, PlannedField } from "./plan.ts";
import type { LookupTable } from "./scope.ts";

export interface MapperContext {
  lookups: ReadonlyMap<string, LookupTable>;
  secret(reference: SecretReference): Promise<string>;
}

export interface Mapper {
  /**
   * The given batch is not changed. A reject's row has the mapped columns, so that it can be corrected and loaded as
   * it is. `rejectedRows` says which of the given rows each reject was.
   */
  apply(batch: Batch): { batch: Batch; rejects: Reject[]; rejectedRows: number[] };
}

/** Works a whole column at a time, which keeps each loop small enough to be compiled well. */
type ColumnConverter = (draft: Draft, column: number) => void;

const PLAIN_CONVERTERS = { trim, unpad, reverse, removeLineBreaks };

export async function createMapper(
  job: Job,
  source: Table,
  plan: MappingPlan,
  context: MapperContext,
): Promise<Mapper> {
  const { fields } = plan;
  const converters: { column: number; convert: ColumnConverter }[] = [];
  for (const [column, field] of fields.entries()) {
    const { steps } = await compileChain(tableJob(job, source), source, field, context.lookups);
    for (const step of steps) converters.push({ column, convert: await converterOf(step, context) });
  }
  const runs = runsOf(fields);
  const added = [...fields.entries()].filter(([, field]) => field.source === undefined);

  return {
    apply(batch) {
      const draft = new Draft(batch, fields.length);
      for (const run of runs) draft.pass(run.column, run.source, run.count);
      for (const [column, field] of added) draft.fill(column, addedValue(field, batch));
      for (const { column, convert } of converters) convert(draft, column);

      const mapped = draft.toBatch();
      const rejectedRows = [...draft.failures.keys()].sort((a, b) => a - b);
      const rejects = rejectedRows.map((row) => rejectRow(draft, mapped, row, fields));
      return { batch: withoutRows(mapped, rejectedRows), rejects, rejectedRows };
    },
  };
}

async function converterOf(step: Step, context: MapperContext): Promise<ColumnConverter> {
  switch (step.kind) {
    case "mask":
      return masker(step);
    case "replace":
      return replacer(step.old, step.new);
    case "hash":
      return hasher(await hashKey(step.key, context), step.length);
    case "expression":
      return (draft, column) => evaluate(step.expression, draft, column);
    default:
      return PLAIN_CONVERTERS[step.kind];
  }
}

async function hashKey(reference: SecretReference, context: MapperContext): Promise<Buffer> {
  const key = await context.secret(reference);
  if (key !== "") return Buffer.from(key);
  const place = "env" in reference ? `environment variable ${reference.env}` : `secret ${reference.secret}`;
  throw new FerrylineError("invalid", `The hash key in the ${place} is empty. Give it a long random value.`);
}

/** Fields whose source columns are neighbours too are taken together. */
function runsOf(fields: PlannedField[]): { column: number; source: number; count: number }[] {
  const runs: ReturnType<typeof runsOf> = [];
  for (const [column, { source }] of fields.entries()) {
    if (source === undefined) continue;
    const last = runs.at(-1);
    if (last && last.column + last.count === column && last.source + last.count === source) last.count++;
    else runs.push({ column, source, count: 1 });
  }
  return runs;
}

function addedValue({ constant, byShard }: PlannedField, batch: Batch): string | null {
  if (byShard) return byShard[batch.shard ?? 0]!;
  return constant === undefined ? (batch.origin?.file ?? null) : constant;
}

/** Named for the first field that failed. Each failed field holds what went into it, where that may be shown. */
function rejectRow(draft: Draft, mapped: Batch, row: number, fields: PlannedField[]): Reject {
  const failures = [...draft.failures.get(row)!];
  const [firstColumn, reason] = failures[0]!;
  const reject = rejectOf(mapped, row, reason, fields[firstColumn]!.name);
  const values = reject.row as (string | null)[];
  for (const [column] of failures) {
    const field = fields[column]!;
    if (field.hidesInput) values[column] = null;
    else if (field.source === undefined) values[column] = addedValue(field, draft.source);
    else values[column] = rowValues(draft.source, row)[field.source] ?? null;
  }
  return reject;
}
