import type { TableDefinition } from "./builder.ts";
import type { Target } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import { renamed } from "../../job/tables.ts";
import { refuseCascades } from "./clearing.ts";
import type { Dialect, TableName, Writer } from "./dialect.ts";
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
      ...(table.whole && (await emptiness(writer, dialect, target))),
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

/** An increment is of no use to a table that has lost the rows before it. */
async function emptiness(writer: Writer, { syntax }: Dialect, target: SqlTarget): Promise<Partial<SqlTarget>> {
  const { table, definition } = target.detail;
  if (!definition && (await hasRows(writer, syntax, table))) return {};
  return { empty: true, notes: [...target.notes, `${target.name} holds no rows, so the watermark is set aside.`] };
}

async function designTarget(writer: Writer, dialect: Dialect, job: Job, source: Table): Promise<SqlTarget> {
  const { table: given } = job.destination;
  const wanted = given === undefined ? nameFor(dialect, job, source) : parseTableName(given);
  const relation = given === undefined ? await writer.relation(wanted) : await findRelation(writer, given);
  if (relation) {
    const target = await existingTarget(writer, dialect, job, source, relation);
    return existingTableMode(writer, dialect.syntax, job, source, relation, target);
  }
  const table = { schema: wanted.schema ?? writer.defaultSchema, name: wanted.name };
  return newTableMode(job, source, await newTarget(writer, job, withJobsKey(job, source), table));
}
