import type { Job } from "../../job/job.ts";
import { redshiftDestination } from "../../job/systems/redshift.ts";
import { valuesOf } from "../../job/systems/system.ts";
import { qualified } from "../sql/names.ts";
import { renderSql } from "../sql/template.ts";
import { stagedColumns } from "../warehouse/staged-files.ts";
import type { WarehouseTarget } from "../warehouse/warehouse.ts";
import { syntax } from "./syntax.ts";
import { textFor } from "./types.ts";

/** Of a new table. Plain JSON. */
export interface RedshiftPlan {
  distKey?: string;
  sortKey: string[];
}

export type RedshiftTarget = WarehouseTarget<RedshiftPlan>;

const names = (columns: string[]): string => columns.map((name) => syntax.name(name)).join(", ");

/** COPY takes a Parquet file only into columns of its own types, in its own order. */
export function createWork(work: string, target: RedshiftTarget): string {
  const columns = stagedColumns(target).map(({ name, type }, at) => {
    const wanted = target.columns[at];
    if (!wanted) return `${name} character varying(1)`;
    return `${name} ${type.kind === "text" ? textFor(wanted.type) : wanted.native!.declaration}`;
  });
  return `CREATE TABLE ${work} (${columns.join(", ")})`;
}

/** A bare path would be a prefix, which other files might share. */
export function manifestOf(files: { location: string; bytes: number }[]): string {
  const entries = files.map(({ location, bytes }) => ({
    url: location,
    mandatory: true,
    meta: { content_length: bytes },
  }));
  return JSON.stringify({ entries });
}

export function copy(work: string, manifest: string, job: Job): string {
  const { iamRole } = valuesOf(redshiftDestination, job.destination);
  const role = iamRole === undefined ? "default" : syntax.text(iamRole);
  return `COPY ${work} FROM ${syntax.text(manifest)} IAM_ROLE ${role} FORMAT AS PARQUET MANIFEST`;
}

/** What makes room for the rows. TRUNCATE would commit. */
export function preparations({ columns, detail }: RedshiftTarget, { destination: { create, clear } }: Job): string[] {
  const table = qualified(syntax, detail.table);
  if (!detail.isNew) {
    if (clear === "none") return [];
    return [
      `DELETE FROM ${table}${clear === "all" ? "" : ` WHERE ${renderSql(clear.where, syntax, "destination.clear.where")}`}`,
    ];
  }
  const { distKey, sortKey } = detail.plan;
  const declared = columns.map(
    (column) => `${syntax.name(column!.name)} ${column!.native!.declaration}${column!.nullable ? "" : " NOT NULL"}`,
  );
  const layout =
    (distKey === undefined ? "" : ` DISTKEY (${names([distKey])})`) +
    (sortKey.length > 0 ? ` SORTKEY (${names(sortKey)})` : "");
  return [
    ...(create === "recreate" ? [`DROP TABLE IF EXISTS ${table}`] : []),
    `CREATE TABLE ${table} (${declared.join(", ")})${layout}`,
  ];
}

export function insert(work: string, { columns, detail }: RedshiftTarget): string {
  const written = columns.flatMap((column, at) => (column ? [{ ...column, at }] : []));
  const values = written.map(({ at, native }) => `CAST(c${at} AS ${native!.declaration})`);
  const table = `${qualified(syntax, detail.table)} (${names(written.map(({ name }) => name))})`;
  return `INSERT INTO ${table} SELECT ${values.join(", ")} FROM ${work}`;
}
