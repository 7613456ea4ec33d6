import { FerrylineError } from "../../contracts/errors.ts";
import type { Table } from "../../contracts/schema.ts";
import type { Job } from "../../job/job.ts";
import { matchName } from "../../mapping/names.ts";
import type { SqlTarget } from "./design.ts";
import type { Relation, Writer } from "./dialect.ts";
import type { ColumnTraits, Merge, RowOrder } from "./merging.ts";
import { loadedNames } from "./staging.ts";

/** The source as a new table is made from it: with the job's key, which may then hold no NULL. */
export function withJobsKey({ destination }: Job, source: Table): Table {
  if (!destination.key) return source;
  const names = source.columns.map(({ name }) => name);
  const key = resolveKey(destination.key, names, source.name);
  const columns = source.columns.map((column) => (key.includes(column.name) ? { ...column, nullable: false } : column));
  return { ...source, key, columns };
}

export function newTableMode(job: Job, source: Table, target: SqlTarget): SqlTarget {
  const { onConflict } = job.destination;
  const { key } = target.detail.definition!;
  if (key.length === 0 && onConflict !== "dirty") throw noKey(job, source.name);
  if (key.length === 0 || !choosesWinners(job) || isUniqueIn(source, target, key)) return target;
  const merge = onConflict === "dirty" ? undefined : skipping(key);
  const order = rowOrder(job, source, target);
  return { ...target, constrained: target.constrained || !merge, detail: { ...target.detail, merge, order } };
}

export async function existingTableMode(
  writer: Writer,
  job: Job,
  source: Table,
  relation: Relation,
  plain: SqlTarget,
): Promise<SqlTarget> {
  const { onConflict, staging } = job.destination;
  const loaded = loadedNames(plain);
  const loadedKey = relation.key.every((name) => loaded.includes(name)) ? relation.key : [];
  let target: SqlTarget = { ...plain, detail: { ...plain.detail, loadedKey } };

  if (staging ? choosesWinners(job) : onConflict !== "dirty") {
    const traits = (await writer.merging.traits?.(relation)) ?? [];
    const merge = onConflict === "dirty" ? undefined : await designMerge(writer, job, relation, loaded, traits);
    const collations = plain.columns.map((to) => traits.find(({ name }) => name === to?.name)?.collation ?? undefined);
    // A NULL matches no row, so each run would add its row again.
    const columns = plain.columns.map((to) => (to && merge?.key.includes(to.name) ? { ...to, nullable: false } : to));
    const order = rowOrder(job, source, plain);
    target = { ...target, columns, detail: { ...target.detail, merge, order, collations } };
  }
  if (staging) return target;

  const { merge } = target.detail;
  // A guessed boundary in a file may prove wrong, and splits that share keys would race for them.
  const inSequence = !source.family || (merge !== undefined && !isUniqueIn(source, target, merge.key));
  return { ...target, constrained: false, direct: { inSequence }, detail: { ...target.detail, direct: true } };
}

/** With no room for dirty rows, any duplicate fails the run, so a plain load need not number its rows. */
function choosesWinners({ destination, dirty }: Job): boolean {
  return destination.onConflict !== "dirty" || dirty.limit > 0;
}

function skipping(key: string[]): Merge {
  return { key, updates: [], resets: [], kept: [], fixed: [], referrers: [] };
}

async function designMerge(
  writer: Writer,
  job: Job,
  relation: Relation,
  loaded: string[],
  traits: ColumnTraits[],
): Promise<Merge> {
  const { onConflict } = job.destination;
  const key = await mergeKey(writer, job, relation, loaded);
  if (onConflict === "ignore") return skipping(key);

  const referrers = await writer.constraints.referrers(relation);
  const others = loaded.filter((name) => !key.includes(name));
  const fixed = others.filter((name) => traits.some((each) => each.name === name && each.fixed));
  const updates = others.filter((name) => !fixed.includes(name));
  const unloaded = relation.columns.flatMap(({ name, generated }) => (generated || loaded.includes(name) ? [] : name));
  // A replaced row is still the same row.
  const counters = relation.columns.flatMap(({ name, counts }) => (counts ? name : []));
  const identity = [...relation.key, ...counters, ...referrers.flatMap(({ parentColumns }) => parentColumns)];
  const resets = onConflict === "replace" ? unloaded.filter((name) => !identity.includes(name)) : [];
  return {
    key,
    updates,
    resets,
    kept: unloaded.filter((name) => !resets.includes(name)),
    fixed,
    referrers: referrers.filter(({ parentColumns }) => parentColumns.some((name) => updates.includes(name))),
  };
}

async function mergeKey(writer: Writer, job: Job, relation: Relation, loaded: string[]): Promise<string[]> {
  const { name } = relation;
  const refuse = (message: string): never => {
    throw new FerrylineError("refused", message);
  };
  if (relation.hasHeirs) refuse(`Other tables inherit from ${name}, and a merge would change their rows too. Append.`);
  const given = job.destination.key;
  const names = new Set([...relation.columns.map((column) => column.name), ...loaded]);
  const key = given ? resolveKey(given, [...names], name) : relation.key;
  if (key.length === 0) throw noKey(job, name);
  const missing = key.find((column) => !loaded.includes(column));
  if (missing !== undefined) {
    refuse(
      `The key of ${name} has the column ${missing}, which the job does not write. ` +
        "Name other columns in destination.key, or map a field to that one.",
    );
  }
  if (!given) return key;
  const { uniqueKeys } = await writer.constraints.rowRules(relation);
  if (!uniqueKeys.some(({ plain, columns }) => plain && columns.every((column) => key.includes(column)))) {
    refuse(
      `No unique index of ${name} covers destination.key (${key.join(", ")}), so a key could mean several rows. ` +
        "Create one on those columns, or choose another key.",
    );
  }
  return key;
}

function resolveKey(given: string[], names: string[], table: string): string[] {
  const key = given.map((wanted) => {
    const place = matchName(wanted, names);
    if (place !== undefined) return names[place]!;
    throw new FerrylineError("refused", `destination.key names ${wanted}, but ${table} has (${names.join(", ")}).`);
  });
  return [...new Set(key)];
}

function noKey({ destination }: Job, table: string): FerrylineError {
  return new FerrylineError(
    "refused",
    `${table} has no primary key, and onConflict: ${destination.onConflict} (or --upsert) needs a key. ` +
      "Name its columns in destination.key, or append.",
  );
}

/** The source's own key under the target's names; empty unless all of it is loaded. */
function sourceKey(source: Table, { columns }: SqlTarget): string[] {
  const key = source.key.flatMap((part) => columns[source.columns.findIndex(({ name }) => name === part)]?.name ?? []);
  return key.length === source.key.length ? key : [];
}

function isUniqueIn(source: Table, target: SqlTarget, key: string[]): boolean {
  const own = sourceKey(source, target);
  return source.address !== undefined && !source.shards && own.length > 0 && own.every((name) => key.includes(name));
}

/** A table's rows have no order, and the one in which they are read depends on the splits. */
function rowOrder(job: Job, source: Table, target: SqlTarget): RowOrder {
  const { onConflict, staging } = job.destination;
  const wins = onConflict === "replace" || onConflict === "update" ? "last" : "first";
  const isOrdered = !source.family || (job.source.query !== undefined && job.source.splitBy === undefined);
  return isOrdered || (!staging && !target.detail.definition) ? { wins } : { wins, columns: sourceKey(source, target) };
}
