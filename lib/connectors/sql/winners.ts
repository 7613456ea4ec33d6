import type { SqlTarget } from "./design.ts";
import { ALWAYS, among, isRepeated, keysOf } from "./key-sets.ts";
import { loadedNames, PLACE } from "./staging.ts";
import type { WorkArea } from "./work-area.ts";

/** A query for the rows of a staging table, each with its `_fl_rank` among those that agree in `keys`. 1 wins. */
export function ranked(area: WorkArea, target: SqlTarget, list: string, from: string, keys: string[]): string {
  const { wins, columns } = target.detail.order!;
  const names = (some: string[]): string[] => some.map((name) => area.syntax.name(name));
  const values = columns ? [...names(columns), area.writer.merging.fingerprint(names(loadedNames(target)))] : [];
  const order = [...values, ...PLACE].map((value) => `${value} ${wins === "last" ? "DESC" : "ASC"}`);
  return `SELECT ${list}, row_number() OVER (PARTITION BY ${keys.join(", ")} ORDER BY ${order.join(", ")}) AS _fl_rank FROM ${from}`;
}

/** Whether a staged row loses to another with the same keys. Only the rows of repeated keys are sorted. */
export function loses(area: WorkArea, target: SqlTarget, staging: string, keys: string[], where = ALWAYS): string {
  const rivals = ranked(area, target, PLACE.join(", "), `${staging} WHERE ${isRepeated(keys, staging, where)}`, keys);
  return among(PLACE, keysOf(PLACE, `(${rivals}) AS _fl_ranked`, "_fl_rank > 1"));
}
