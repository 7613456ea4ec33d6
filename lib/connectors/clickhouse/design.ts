import type { Target } from "../../contracts/destination.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import { typedTable } from "../../inference/typed-table.ts";
import type { Job } from "../../job/job.ts";
import type { TableName } from "../sql/dialect.ts";
import { matchColumns, refuseIncompatible, refuseUnfitNames } from "../sql/match-columns.ts";
import { placesOf, type Place } from "../sql/places.ts";
import { renderSql } from "../sql/template.ts";
import { Catalogue, type StoredTable } from "./catalogue.ts";
import type { Client } from "./client.ts";
import { MERGING } from "./describe.ts";
import { isWritable } from "./nested-encoder.ts";
import { newTable } from "./new-table.ts";
import { refused, refuseMerge, refuseSharedRewrite, refuseUnfit, requireDatabase } from "./refusals.ts";
import { name, qualified, splitOutside, syntax } from "./syntax.ts";
import { asBinary, FAMILY, typeOf } from "./types.ts";

export interface TargetDetail {
  table: TableName;
  /** What follows a work table's name in `CREATE TABLE`. */
  staging: string;
  /** A table that is `created` or `recreated` shows by a rename, and an `existing` one partition by partition. */
  state: "created" | "recreated" | "existing";
  /** How an existing table gets a partition's new rows. Only `move` can simply be repeated. */
  adding?: "move" | "attach";
  clear?: "all" | { where: string; columns: string };
  engine?: string;
}

export type ClickHouseTarget = Target<TargetDetail>;

const NO_NEW_COLUMNS = {
  transactionalDdl: false,
  designTable: (table: TableName, { columns }: Table): never => {
    throw refused(
      `${table.name} has no column ${columns[0]!.name}, and none is added to a ClickHouse table. Add it yourself, or set destination.onNewColumn to ignore.`,
    );
  },
};

export function placesIn(client: Client, job: Job, tables: Table[]): Promise<Place[]> {
  return placesOf(new Catalogue(client), { family: FAMILY, keepsSchemas: false, syntax }, job, tables);
}

export async function designTargets(client: Client, job: Job, tables: Table[]): Promise<ClickHouseTarget[]> {
  refuseSharedRewrite(job);
  const places = await placesIn(client, job, tables);
  for (const schema of new Set(places.map(({ table }) => table.schema))) await requireDatabase(client, schema);
  const targets = [];
  for (const place of places) {
    const stored = place.relation as StoredTable | undefined;
    const isNew = !stored || job.destination.create === "recreate";
    refuseMerge(job, place, isNew ? undefined : stored);
    if (stored) await refuseUnfit(client, job, stored);
    targets.push(isNew ? await newTarget(client, job, place) : await existingTarget(client, job, place.source, stored));
  }
  return targets;
}

/** Lets bytes stay bytes, and spares a wall clock that is in UTC anyway from being converted. */
function taking({ type }: Column, to: Column, { timeZone }: Job): Column {
  if (type.kind === "binary") return asBinary(to);
  const isAsItIs = type.kind === "timestamp" && to.type.kind === "instant" && timeZone === "UTC";
  return isAsItIs ? { ...to, type: { ...to.type, kind: "timestamp" } as Column["type"] } : to;
}

async function newTarget(client: Client, job: Job, { source, table, relation }: Place): Promise<ClickHouseTarget> {
  if (job.destination.create === "never") {
    throw refused(`There is no table ${table.name} in ${client.url}. Create it, or remove create: never.`);
  }
  refuseUnfitNames(source);
  const { table: typed, finish } = await typedTable(source, { keepsScale: false });
  const { columns, definition, notes } = newTable(job, typed, (await client.server()).isModern);
  const target: ClickHouseTarget = {
    name: table.name,
    address: relation?.address,
    columns: columns.map((column, index) => taking(typed.columns[index]!, column, job)),
    singleWrite: false,
    wipes: relation !== undefined,
    empty: true,
    notes,
    detail: { table, staging: definition, state: relation ? "recreated" : "created" },
  };
  return finish(target);
}

export async function matchedColumns(
  job: Job,
  source: Table,
  stored: StoredTable,
): Promise<Pick<Target, "columns" | "notes">> {
  const { columns: matched, notes } = await matchColumns(NO_NEW_COLUMNS, job, source, stored);
  const columns = matched.map((column, index) => column && taking(source.columns[index]!, column, job));
  refuseIncompatible(source, stored.name, columns);
  return { columns, notes };
}

async function existingTarget(client: Client, job: Job, source: Table, stored: StoredTable): Promise<ClickHouseTarget> {
  const { schema, name: table, engine } = stored;
  const { columns, notes } = await matchedColumns(job, source, stored);
  const unfit = columns.find((column) => column && !isWritable(typeOf(column)));
  if (unfit) {
    throw refused(
      `The column ${unfit.name} of ${table} is a ${unfit.native!.declaration}, which cannot be loaded exactly. ` +
        "Name it in mapping.exclude, or load a String column.",
    );
  }
  const { clear } = job.destination;
  const where =
    typeof clear === "object" ? `(${renderSql(clear.where, syntax, "destination.clear.where")})` : undefined;
  if (where) await client.query(`SELECT 1 FROM ${qualified(stored)} WHERE ${where} LIMIT 0`);
  const { isModern, timeZone } = await client.server();
  if (where && timeZone !== job.timeZone) {
    notes.push(`The server reads times in destination.clear.where in ${timeZone}, unless they name a zone.`);
  }
  if (MERGING.test(engine)) notes.push(`${table} is a ${engine}, so the server may later merge rows that share a key.`);
  return {
    name: table,
    address: stored.address,
    columns,
    singleWrite: false,
    wipes: clear === "all",
    clears: where !== undefined,
    empty: (await client.count(qualified(stored))) === 0,
    notes,
    detail: {
      table: { schema, name: table },
      staging: `AS ${qualified(stored)} ENGINE = MergeTree() ${withoutExpiry(stored.clauses)}`,
      state: "existing",
      adding: isModern && !/^Replicated|^Shared/.test(engine) ? "move" : "attach",
      clear: where
        ? { where, columns: stored.columns.map((column) => name(column.name)).join(", ") }
        : clear === "all"
          ? clear
          : undefined,
      engine,
    },
  };
}

/** Staged rows are counted, so their table may neither merge nor expire any. */
function withoutExpiry(clauses: string): string {
  const [head = "", settings] = splitOutside(clauses, " SETTINGS ");
  const [keys] = splitOutside(head, " TTL ");
  return settings ? `${keys} SETTINGS ${settings}` : keys!;
}
