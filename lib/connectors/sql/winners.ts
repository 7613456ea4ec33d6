import type { SqlTarget } from "./design.ts";
import { ALWAYS, among, isRepeated, keysOf } from "./key-sets.ts";
import { loadedNames, PLACE } from "./staging.ts";
import type { WorkArea } from "./work-area.ts";

/** A query for the rows of a staging table, each with its `fl__rank` among those that agree in `keys`. 1 wins. */
export function ranked(area: WorkArea, target: SqlTarget, list: string, from: string, keys: string[]): string {
  const { wins, columns } = target.detail.order!;
  const names = (some: string[]): string[] => some.map((name) => area.syntax.name(name));
  const loaded = target.columns.filter((column) => column !== null);
  const values = columns ? [names(columns), area.writer.merging.fingerprint(names(loadedNames(target)), loaded)] : [];
  const order = [...values.flat(), ...names(PLACE)].map((value) => `${value} ${wins === "last" ? "DESC" : "ASC"}`);
  return `SELECT ${list}, row_number() OVER (PARTITION BY ${keys.join(", ")} ORDER BY ${order.join(", ")}) AS fl__rank FROM ${from}`;
}

/** Whether a staged row loses to another with the same keys. Only the rows of repeated keys are sorted. */
export function loses(area: WorkArea, target: SqlTarget, staging: string, keys: string[], where = ALWAYS): string {
  const place = PLACE.map((name) => area.syntax.name(name));
  const rivals = ranked(area, target, place.join(", "), `${staging} WHERE ${isRepeated(keys, staging, where)}`, keys);
  return among(place, keysOf(place, `(${rivals}) fl__ranked`, "fl__rank > 1"));
}
