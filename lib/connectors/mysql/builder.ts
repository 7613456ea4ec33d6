import { randomUUID } from "node:crypto";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import type { Builder, NewTable, TableDefinition } from "../sql/builder.ts";
import type { Statement, TableName } from "../sql/dialect.ts";
import { conditionOf } from "../sql/errors.ts";
import { nameList, OWN_PREFIX, qualified } from "../sql/names.ts";
import { readTables } from "./catalogue.ts";
import { designTable } from "./new-table.ts";
import { MysqlSession } from "./session.ts";
import { syntax } from "./syntax.ts";

function declared({ name, native }: Column, nullable: boolean): string {
  const collation = native!.collation ? ` COLLATE ${native!.collation}` : "";
  return `${syntax.name(name)} ${native!.declaration}${collation} ${nullable ? "NULL" : "NOT NULL"}`;
}

export class MysqlBuilder extends MysqlSession implements Builder {
  readonly tableOptions = "ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4";
  #collations: Set<string> | undefined;

  async designTable(table: TableName, source: Table): Promise<NewTable> {
    this.#collations ??= new Set(
      (await this.query("SELECT collation_name FROM information_schema.collations")).flat() as string[],
    );
    const design = designTable(table.name, source, {
      isMariadb: this.connection.isMariadb,
      collations: this.#collations,
    });
    await this.#requireRename(table);
    return design;
  }

  /** Publishing cannot turn back once it reaches the rename. The server checks privileges before it looks for a table. */
  async #requireRename(table: TableName): Promise<void> {
    const absent = qualified(syntax, { ...table, name: OWN_PREFIX + randomUUID() });
    try {
      await this.execute(`RENAME TABLE ${absent} TO ${qualified(syntax, table)}`);
    } catch (cause) {
      if (conditionOf(cause) !== "denied") return;
      throw new FerrylineError(
        "refused",
        `${this.connection.link.url}: this user may not create ${table.name}. A new table is loaded under another name ` +
          `and then renamed, which takes SELECT, INSERT, UPDATE, CREATE, ALTER and DROP on the database ${table.schema}.`,
        { cause },
      );
    }
  }

  async tablesWithPrefix(schema: string, prefix: string): Promise<string[]> {
    const tables = await readTables(
      this,
      schema,
      `table_name LIKE ${syntax.text(`${prefix.replaceAll("_", "\\_")}%`)}`,
    );
    return tables.map(({ name }) => name);
  }

  /** InnoDB stores rows in their key, so adding that afterwards would write them all again. */
  createWorkTable(work: TableName, columns: Column[], definition?: TableDefinition): string {
    const parts = columns.map((column) => declared(column, !definition || column.nullable));
    if (definition && definition.key.length > 0) parts.push(`PRIMARY KEY (${nameList(syntax, definition.key)})`);
    return `CREATE TABLE ${qualified(syntax, work)} (${parts.join(", ")}) ${this.tableOptions}`;
  }

  async addColumns(table: TableName, columns: Column[]): Promise<undefined> {
    const lacking = async (): Promise<Column[]> => {
      const present = (await this.relation(table))?.columns ?? [];
      return columns.filter(({ name }) => !present.some((column) => column.name === name));
    };
    const clauses = (await lacking()).map((column) => `ADD ${declared(column, true)}`);
    try {
      if (clauses.length > 0) await this.execute(`ALTER TABLE ${qualified(syntax, table)} ${clauses.join(", ")}`);
    } catch (error) {
      // A twin of this call may have been quicker.
      if ((await lacking()).length > 0) throw error;
    }
  }

  /** `ANALYZE` is quick here, and commits, so it cannot be part of a task. */
  async completeTable(work: TableName): Promise<Statement[]> {
    await this.query(`ANALYZE TABLE ${qualified(syntax, work)}`);
    return [];
  }

  rename(tables: { work: TableName; definition: TableDefinition }[]): ReturnType<Builder["rename"]> {
    const pairs = tables.map(
      ({ work, definition: { name } }) => `${qualified(syntax, work)} TO ${qualified(syntax, { ...work, name })}`,
    );
    return { statements: pairs.length > 0 ? [`RENAME TABLE ${pairs.join(", ")}`] : [], transactional: false };
  }
}
