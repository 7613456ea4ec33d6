import type { Constraints, ForeignKey, Referrer, RowMove, RowRules } from "../constraints.ts";
import type { Session, Syntax, TableName } from "../dialect.ts";
import { byFirst } from "../grouping.ts";

/** Queries for the constraints that are in force. */
export interface ConstraintSql {
  /**
   * For each column of each foreign key that has the table on this side, in order: the child's schema and name, the
   * key's name, the column, the parent's schema, name and column, and 1 if deleting a parent changes its children.
   */
  links(side: "child" | "parent", table: TableName): string;
  /** For each column of each unique key, in order: the key's name, the column, and the key's condition if it has one. */
  uniqueKeys(table: TableName): string;
  /** Each check's name, condition, and column if it has just one. */
  checks(table: TableName): string;
  /** Moves rows by a condition that reads other tables, which may change meanwhile. */
  moveAtOnce(move: RowMove): string;
}

export class PlainConstraints implements Constraints {
  readonly #session: Session;
  readonly #syntax: Syntax;
  readonly #sql: ConstraintSql;

  constructor(session: Session, syntax: Syntax, sql: ConstraintSql) {
    this.#session = session;
    this.#syntax = syntax;
    this.#sql = sql;
  }

  foreignKeys(table: TableName): Promise<ForeignKey[]> {
    return this.#links("child", table);
  }

  referrers(table: TableName): Promise<Referrer[]> {
    return this.#links("parent", table);
  }

  async rowRules(table: TableName): Promise<RowRules> {
    const checks = (await this.#session.query(this.#sql.checks(table))).map(([name, condition, column]) => ({
      name: name!,
      condition: `${condition}\n`,
      columns: column ? [column] : [],
    }));
    const uniqueKeys = [...byFirst(await this.#session.query(this.#sql.uniqueKeys(table)))].map(([name, parts]) => {
      const columns = parts.map(([column]) => column!);
      const where = parts[0]![1];
      return { name, columns, expressions: columns.map((column) => this.#syntax.name(column)), where, plain: !where };
    });
    return { checks, uniqueKeys, defaults: [] };
  }

  moveRows(move: RowMove): string[] {
    const { from, into, columns, labels, condition, groups } = move;
    if (!groups) return [this.#sql.moveAtOnce(move)];
    const rank = `row_number() OVER (PARTITION BY ${groups.keys} ORDER BY ${groups.keys})`;
    return [
      `INSERT INTO ${into} SELECT ${columns}, ${labels}, ${rank} FROM ${from} WHERE ${condition}`,
      `DELETE FROM ${from} WHERE ${groups.moved}`,
    ];
  }

  async #links(side: "child" | "parent", table: TableName): Promise<(ForeignKey & Referrer)[]> {
    const rows = await this.#session.query(this.#sql.links(side, table));
    return [...byFirst(rows.map((row) => [JSON.stringify(row.slice(0, 3)), ...row])).values()].map((parts) => {
      const [childSchema, child, name, , parentSchema, parent, , cascades] = parts[0] as string[];
      return {
        name: name!,
        child: { schema: childSchema!, name: child! },
        columns: parts.map((part) => part[3]!),
        parent: { schema: parentSchema!, name: parent! },
        parentColumns: parts.map((part) => part[6]!),
        cascades: cascades === "1",
      };
    });
  }
}
