import type { RowRules, UniqueKey } from "./constraints.ts";
import type { SqlTarget } from "./design.ts";
import type { TableName } from "./dialect.ts";
import { ALWAYS, among, isRepeated, keysOf, matching, outlasts } from "./key-sets.ts";
import { forbiddenChanges, isTaken } from "./merge.ts";
import { qualified, rowsOf } from "./names.ts";
import type { Reference } from "./table-order.ts";
import { loses } from "./winners.ts";
import type { WorkArea } from "./work-area.ts";

/** Finds the rows of a work table that break one constraint in one way. */
export interface Sieve {
  /** Holds no value of any row. */
  reason: string;
  columns: string[];
  condition: string;
  /** Set when the rows fall into groups, of which one each may stay. */
  groups?: { keys: string[]; where: string };
  /** True when the condition holds a job's `clear.where`. */
  zoned?: boolean;
}

export function repeatedReason(key: string): string {
  return `duplicate key: another row of the load has the same value in ${key}`;
}

/** Turns a table's constraints into conditions on its work table. */
export class Sieves {
  readonly #area: WorkArea;
  readonly #target: SqlTarget;
  readonly #rules: RowRules;
  readonly #work: string;

  constructor(area: WorkArea, target: SqlTarget, rules: RowRules) {
    this.#area = area;
    this.#target = target;
    this.#rules = rules;
    this.#work = qualified(area.syntax, area.workTable(target));
  }

  /** Duplicates go late, so that the one that stays of each group is not one that breaks something else. */
  inOrder(foreignKeys: Reference[]): Sieve[] {
    const { checks } = this.#rules;
    const uniqueKeys = this.#rules.uniqueKeys.filter((key) => !this.#isMergedOn(key));
    const visible = foreignKeys.filter(({ hidden }) => !hidden);
    const own = visible.filter(({ staged }) => staged === this.#target);
    return [
      ...forbiddenChanges(this.#area, this.#target, false),
      ...checks.map(({ name, columns, condition }) => ({
        reason: `the row breaks the check ${name}`,
        columns,
        condition: `NOT (${this.#filled(condition)})`,
      })),
      ...(this.#target.detail.definition ? [] : uniqueKeys.map((key) => this.#taken(key))),
      ...visible.filter((key) => !own.includes(key)).map((key) => this.#orphans(key)),
      ...uniqueKeys.map((key) => this.#repeated(key)),
      // Without recursion, each round finds one more generation of orphans.
      ...own.flatMap((key) => [
        ...(this.#area.idioms.nestsRecursion ? [this.#descendants(key)] : []),
        this.#orphans(key),
      ]),
    ];
  }

  #isMergedOn({ plain, expressions }: UniqueKey): boolean {
    const key = this.#target.detail.merge?.key;
    return Boolean(key && plain && this.#names(key).every((name) => expressions.includes(name)));
  }

  /** Gives the columns that are not loaded the values that they will have. */
  #filled(sql: string): string {
    const { syntax } = this.#area;
    const missing = this.#rules.defaults.filter(
      ({ column }) => sql.includes(column) && !this.#target.columns.some((each) => each?.name === column),
    );
    const values = missing.map(({ column, value }) => `${this.#keptOr(column, value)} AS ${syntax.name(column)}`);
    return missing.length === 0 ? sql : `(SELECT ${sql} FROM (SELECT ${values.join(", ")}) fl__defaults)`;
  }

  #keptOr(column: string, value: string): string {
    const { merge, table, clear } = this.#target.detail;
    if (!merge?.kept.includes(column)) return value;
    const keys = this.#names(merge.key);
    const rows = this.#kept([...keys, ...this.#names([column])], table, clear);
    const kept = `SELECT fl__key${keys.length} FROM (${rows}) fl__row WHERE ${matching(keys, "fl__row")}`;
    return `CASE WHEN ${isTaken(this.#area, this.#target, clear)} THEN (${kept}) ELSE ${value} END`;
  }

  #staged({ expressions, where }: UniqueKey): { keys: string[]; where: string } {
    return { keys: expressions.map((each) => this.#filled(each)), where: `(${this.#filled(where ?? ALWAYS)})` };
  }

  #names(columns: string[]): string[] {
    return columns.map((name) => this.#area.syntax.name(name));
  }

  /** The keys of the rows that a table has and that its clear leaves. */
  #kept(keys: string[], table: TableName, clear: string | undefined, where = ALWAYS): string {
    return keysOf(keys, rowsOf(this.#area.syntax, table), `(${where}) AND ${outlasts(this.#area.syntax, clear)}`);
  }

  #taken(key: UniqueKey): Sieve {
    const { table, clear, merge } = this.#target.detail;
    const { keys, where } = this.#staged(key);
    const isHeld = (also: string[]): string =>
      among([...keys, ...also], this.#kept([...key.expressions, ...also], table, clear, key.where ?? ALWAYS));
    // A merged row may keep the value that it has.
    const byAnother = merge ? ` AND NOT ${isHeld(this.#names(merge.key))}` : "";
    return {
      reason: `duplicate key: a row of the table already has the same value in ${key.name}`,
      columns: key.columns,
      condition: `${where} AND ${isHeld([])}${byAnother}`,
      zoned: clear !== undefined,
    };
  }

  #repeated(key: UniqueKey): Sieve {
    const groups = this.#staged(key);
    const { order, definition } = this.#target.detail;
    const sieve = { reason: repeatedReason(key.name), columns: key.columns };
    return order && !definition
      ? { ...sieve, condition: loses(this.#area, this.#target, this.#work, groups.keys, groups.where) }
      : { ...sieve, condition: isRepeated(groups.keys, this.#work, groups.where), groups };
  }

  #orphans({ name, columns, parent, parentColumns, staged }: Reference): Sieve {
    const keys = this.#names(columns).map((key) => this.#filled(key));
    const parentKeys = this.#names(parentColumns);
    const clear = staged?.detail.clear;
    const parents = [this.#kept(parentKeys, staged?.detail.table ?? parent, clear)];
    // DISTINCT has MySQL copy the keys, which gives them an index and lets it delete from the table that they are from.
    if (staged)
      parents.push(keysOf(parentKeys, qualified(this.#area.syntax, this.#area.workTable(staged)), ALWAYS, "DISTINCT"));
    const conditions = [
      ...keys.map((key) => `${key} IS NOT NULL`),
      ...parents.map((each) => `NOT ${among(keys, each)}`),
    ];
    return {
      reason: `the foreign key ${name} finds no such row in ${parent.name}`,
      columns,
      condition: conditions.join(" AND "),
      zoned: clear !== undefined,
    };
  }

  /** In a table that refers to itself, all that hangs below an orphan. */
  #descendants(key: Reference): Sieve {
    const orphans = this.#orphans(key);
    const [keys, parentKeys] = [this.#names(key.columns), this.#names(key.parentColumns)];
    const { merge, table, clear } = this.#target.detail;
    // A dirty row leaves the row that it would have updated, and that one's children keep their parent.
    const isNew = merge ? `NOT ${among(parentKeys, this.#kept(parentKeys, table, clear))}` : ALWAYS;
    const children = keysOf(parentKeys, `${this.#work}, fl__lost`, `${matching(keys, "fl__lost")} AND ${isNew}`);
    const roots = keysOf(parentKeys, this.#work, `${orphans.condition} AND ${isNew}`);
    const lost = `WITH RECURSIVE fl__lost AS (${roots} UNION ${children}) SELECT DISTINCT * FROM fl__lost`;
    return { ...orphans, reason: `the foreign key ${key.name} refers to a dirty row`, condition: among(keys, lost) };
  }
}
