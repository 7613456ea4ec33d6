import type { SqlTarget } from "./design.ts";
import { among, keysOf, outlasts } from "./key-sets.ts";
import { NEW, OLD, type Merge } from "./merging.ts";
import { nameList, qualified, rowsOf } from "./names.ts";
import type { Sieve } from "./sieves.ts";
import { loadedNames } from "./staging.ts";
import type { WorkArea } from "./work-area.ts";

/** False when a row whose key is taken has nothing to change, and is skipped. */
export function overwrites({ updates, resets }: Merge): boolean {
  return updates.length + resets.length > 0;
}

/** Whether a staged row's key is in the table. Before the table is cleared, pass its `clear`. */
export function isTaken({ syntax }: WorkArea, { detail }: SqlTarget, clear?: string): string {
  const keys = detail.merge!.key.map((name) => syntax.name(name));
  return among(keys, keysOf(keys, rowsOf(syntax, detail.table), outlasts(syntax, clear)));
}

export function insertAll(area: WorkArea, target: SqlTarget, from: string): string {
  const { writer, syntax } = area;
  const table = qualified(syntax, target.detail.table);
  return inserting(area, target, writer.insertFrom(table, nameList(syntax, loadedNames(target)), from));
}

function inserting({ writer, syntax }: WorkArea, { detail }: SqlTarget, statement: string): string {
  return detail.overrides ? writer.overriding!(qualified(syntax, detail.table), statement) : statement;
}

/** For rows with one of each key. Between them the statements count each row that they wrote, once. */
export function mergeStatements(area: WorkArea, target: SqlTarget, from: string, mayBeOne = false): string[] {
  const { writer, syntax } = area;
  const merge = target.detail.merge!;
  const insert = insertAll(area, target, `${from} ${NEW} WHERE NOT ${isTaken(area, target)}`);
  if (!overwrites(merge)) return [insert];
  const table = rowsOf(syntax, target.detail.table);
  const staged = (name: string): string => `${NEW}.${syntax.name(name)}`;
  const match = merge.key.map((name) => `${OLD}.${syntax.name(name)} = ${staged(name)}`).join(" AND ");
  const assignments = [
    ...merge.updates.map((name): [string, string] => [syntax.name(name), staged(name)]),
    ...merge.resets.map((name): [string, string] => [syntax.name(name), "DEFAULT"]),
  ];
  if (writer.merging.update && !(mayBeOne && merge.standard))
    return [writer.merging.update(table, from, match, assignments), insert];
  const loaded = loadedNames(target);
  const statement =
    `MERGE INTO ${table} ${OLD} USING ${from} ${NEW} ON (${match}) ` +
    `WHEN MATCHED THEN UPDATE SET ${assignments.map((pair) => pair.join(" = ")).join(", ")} ` +
    `WHEN NOT MATCHED THEN INSERT (${nameList(syntax, loaded)}) ${writer.merging.standard!.overriding} ` +
    `VALUES (${loaded.map(staged).join(", ")})`;
  return [inserting(area, target, statement)];
}

/**
 * Finds the staged rows that would change what must stay: an identity, or a value that other rows refer to. The server
 * would not always object, since a foreign key may cascade.
 */
export function forbiddenChanges(area: WorkArea, target: SqlTarget, isCleared: boolean): Sieve[] {
  const { writer, syntax } = area;
  const { merge, table } = target.detail;
  if (!merge) return [];
  const names = (some: string[]): string[] => some.map((name) => syntax.name(name));
  const left = (each: SqlTarget | undefined): string => outlasts(syntax, isCleared ? undefined : each?.detail.clear);
  const keys = names(merge.key);
  const changes = (columns: string[], where: string): string => {
    const both = [...keys, ...names(columns).map((name) => writer.merging.exact(name))];
    const from = rowsOf(syntax, table);
    return `${among(keys, keysOf(keys, from, where))} AND NOT ${among(both, keysOf(both, from))}`;
  };
  return [
    ...merge.fixed.map((name) => ({
      reason: `the table's row with this key has another ${name}, and an identity column cannot be updated`,
      columns: [name],
      condition: changes([name], left(target)),
      zoned: true,
    })),
    ...merge.referrers.map(({ name, child, columns, parentColumns }) => {
      const written = parentColumns.filter((column) => merge.updates.includes(column));
      const children = keysOf(names(columns), qualified(syntax, child), left(area.targetFor(child)));
      return {
        reason: `the row would change ${written.join(", ")}, to which rows of ${child.name} refer by ${name}`,
        columns: written,
        condition: changes(written, `${left(target)} AND ${among(names(parentColumns), children)}`),
        zoned: true,
      };
    }),
  ];
}
