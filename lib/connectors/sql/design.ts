import type { TableDefinition } from "./builder.ts";
import type { Target } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import type { Dialect, TableName, Writer } from "./dialect.ts";
import { existingTarget } from "./existing-target.ts";
import { findRelation, parseTableName, qualified } from "./names.ts";
import { newTarget } from "./new-target.ts";

export interface TargetDetail {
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
        `${rival.schema}.${rival.name} and ${table.schema}.${table.name} would both go into ${target.name}. Copy them in separate jobs.`,
      );
    }
    sources.set(place, table);
    targets.push({ ...target, encoding: writer.encodingFor(table, target.columns) });
  }
  return targets;
}

async function designTarget(writer: Writer, dialect: Dialect, job: Job, source: Table): Promise<SqlTarget> {
  const { table: given } = job.destination;
  const ownSchema = dialect.keepsSchemas && source.family === dialect.family;
  const wanted =
    given === undefined ? { schema: ownSchema ? source.schema : undefined, name: source.name } : parseTableName(given);
  const relation = given === undefined ? await writer.relation(wanted) : await findRelation(writer, given);
  if (relation) return existingTarget(writer, dialect, job, source, relation);

  return newTarget(writer, job, source, { schema: wanted.schema ?? writer.defaultSchema, name: wanted.name });
}
