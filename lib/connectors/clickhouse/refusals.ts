// The loads that ClickHouse cannot take safely.
import { FerrylineError } from "../../contracts/errors.ts";
import type { Job } from "../../job/job.ts";
import { clickhouseDestination } from "../../job/systems/clickhouse.ts";
import { valuesOf } from "../../job/systems/system.ts";
import type { Place } from "../sql/places.ts";
import type { StoredTable } from "./catalogue.ts";
import type { Client } from "./client.ts";
import { qualified, text } from "./syntax.ts";

/** Their statements reach other servers some time later, so no table's name settles anything there. */
const SPREAD_DATABASES = ["Replicated", "Shared"];

export function refused(message: string): FerrylineError {
  return new FerrylineError("refused", message);
}

export async function requireDatabase(client: Client, schema: string): Promise<void> {
  const [[engine] = []] = await client.query(`SELECT engine FROM system.databases WHERE name = ${text(schema)}`);
  if (engine === undefined) throw refused(`There is no database ${schema} in ${client.url}. Create it first.`);
  if (SPREAD_DATABASES.includes(engine)) {
    throw refused(
      `The database ${schema} has the engine ${engine}, where a load cannot be made exactly once. Use an Atomic database.`,
    );
  }
}

/** The nearest that ClickHouse has to a merge is an engine that keeps each key's last row. */
export function refuseMerge(
  { destination: { onConflict } }: Job,
  { table }: Place,
  stored: StoredTable | undefined,
): void {
  if (onConflict === "dirty" || (onConflict !== "ignore" && stored?.engine.endsWith("ReplacingMergeTree"))) return;
  throw refused(
    `${table.name} cannot merge rows by key, as a cursor or destination.onConflict needs: ClickHouse has no unique keys. ` +
      "Create it as a ReplacingMergeTree and use onConflict: replace, or clear the rows that are loaded again.",
  );
}

export async function refuseUnfit(client: Client, job: Job, stored: StoredTable): Promise<void> {
  const { name: table, engine } = stored;
  const { create, requireEmpty } = job.destination;
  if (create === "recreate" && /^Replicated|^Shared/.test(engine)) {
    throw refused(
      `${table} is a ${engine}, and a new table would not be replicated. Use clear: all in place of recreate.`,
    );
  }
  if (!engine.endsWith("MergeTree") || !/(^| )ORDER BY /.test(stored.clauses)) {
    const fix = engine === "Distributed" ? "the local table behind it" : "a MergeTree table that has an ORDER BY";
    throw refused(`${table} has the engine ${engine}, which cannot take staged rows exactly once. Load ${fix}.`);
  }
  if (stored.hasViews && !valuesOf(clickhouseDestination, job.destination).bypassViews) {
    throw refused(
      `${table} feeds materialized views, which would not see the rows, since those arrive as whole parts. ` +
        "Set destination.clickhouse.bypassViews and fill the views yourself, or load another table.",
    );
  }
  if (requireEmpty && (await client.count(qualified(stored))) > 0) {
    throw refused(`${table} already has rows. Add --append or --replace, or in a job remove destination.requireEmpty.`);
  }
}

/** No statement replaces a partition only if it is unchanged, and nothing locks out an insert. */
export function refuseSharedRewrite({ destination }: Job): void {
  if (typeof destination.clear !== "object" || valuesOf(clickhouseDestination, destination).onlyWriter) return;
  throw refused(
    "destination.clear.where swaps whole ClickHouse partitions, which would lose a row that another inserts in that instant. " +
      "If nobody else writes to those partitions while the job runs, set destination.clickhouse.onlyWriter: true.",
  );
}
