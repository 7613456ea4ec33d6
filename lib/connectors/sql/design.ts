import type { TableDefinition } from "./builder.ts";
import type { Target } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import { renamed } from "../../job/tables.ts";
import { refuseCascades } from "./clearing.ts";
import type { Dialect, Relation, TableName, Writer } from "./dialect.ts";
import { conditionOf } from "./errors.ts";
import { existingTarget, hasRows } from "./existing-target.ts";
import type { ModeDetail } from "./merging.ts";
import { existingTableMode, newTableMode, refuseLinkedDirect, withJobsKey } from "./mode-design.ts";
import { findRelation, parseTableName, qualified } from "./names.ts";
import { newTarget } from "./new-target.ts";
import { scriptsOf } from "./user-sql.ts";

export interface TargetDetail extends ModeDetail {
  table: TableName;
  /** Set when the table is new. */
  definition?: TableDefinition;
  /** Columns that an existing table lacks, and gets when it is published. */
  additions?: Column[];
  /** The condition on the rows that publishing deletes first. */
  clear?: string;
}

export type SqlTarget = Target<TargetDetail>;

export async function designTargets(writer: Writer, dialect: Dialect, job: Job, tables: Table[]): Promise<SqlTarget[]> {
  const targets: SqlTarget[] = [];
  const sources = new Map<string, Table>();
  for (const table of tables) {
    const target = await designTarget(writer, dialect, job, table);
    const place = qualified(dialect.syntax, target.detail.table);
    const rival = sources.get(place);
    if (rival) {
      throw new FerrylineError(
        "refused",
        `${rival.schema}.${rival.name} and ${table.schema}.${table.name} would both go into ${target.name}. Tell them apart with destination.rename.`,
      );
    }
    sources.set(place, table);
    targets.push({
      ...target,
      ...(await emptiness(writer, dialect, job, table, target)),
      encoding: target.direct && target.detail.merge ? undefined : writer.encodingFor(table, target.columns),
    });
  }
  await refuseCascades(writer, dialect.syntax, targets, job.timeZone);
  await refuseLinkedDirect(writer, targets);
  // A mistake there should show before any row moves.
  scriptsOf(writer, dialect.syntax, job, "after");
  return targets;
}

function nameFor({ keepsSchemas, family }: Dialect, job: Job, source: Table): { schema?: string; name: string } {
  const { schema, name, given } = renamed(job.destination, source);
  const parsed = given === undefined ? { name } : parseTableName(given);
  const ownSchema = keepsSchemas && source.family === family ? source.schema : undefined;
  return { schema: parsed.schema ?? schema ?? ownSchema, name: parsed.name };
}

/**
 * An increment is of no use to a table that has lost the rows before it. And after appending to an empty table, `verify`
 * knows that all its rows are the job's.
 */
async function emptiness(
  writer: Writer,
  { syntax }: Dialect,
  job: Job,
  source: Table,
  target: SqlTarget,
): Promise<Partial<SqlTarget>> {
  const { table, definition } = target.detail;
  const { clear, onConflict, requireEmpty } = job.destination;
  if (!source.whole) {
    if (definition || requireEmpty) return { empty: true };
    if (clear !== "none" || onConflict !== "dirty") return {};
    // Appending takes no right to read.
    const ifDenied = (error: unknown): boolean | Promise<never> =>
      conditionOf(error) === "denied" || Promise.reject(error as Error);
    return { empty: !(await hasRows(writer, syntax, table).catch(ifDenied)) };
  }
  if (!definition && (await hasRows(writer, syntax, table))) return {};
  return { empty: true, notes: [...target.notes, `${target.name} holds no rows, so the watermark is set aside.`] };
}

/** Where a source's table goes, and what is there now. */
export async function findTarget(
  writer: Writer,
  dialect: Dialect,
  job: Job,
  source: Table,
): Promise<{ table: TableName; relation?: Relation }> {
  const { table: given } = job.destination;
  const wanted = given === undefined ? nameFor(dialect, job, source) : parseTableName(given);
  const relation = given === undefined ? await writer.relation(wanted) : await findRelation(writer, given);
  const { schema = writer.defaultSchema, name } = relation ?? wanted;
  return { table: { schema, name }, relation };
}

async function designTarget(writer: Writer, dialect: Dialect, job: Job, source: Table): Promise<SqlTarget> {
  const { table, relation } = await findTarget(writer, dialect, job, source);
  if (relation) {
    const target = await existingTarget(writer, dialect, job, source, relation);
    return existingTableMode(writer, dialect.syntax, job, source, relation, target);
  }
  return newTableMode(job, source, await newTarget(writer, job, withJobsKey(job, source), table));
}
