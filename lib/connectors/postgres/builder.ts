import { FerrylineError } from "../../contracts/errors.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import type { Builder, NewTable, TableDefinition } from "../sql/builder.ts";
import type { Statement, TableName } from "../sql/dialect.ts";
import { nameList, qualified } from "../sql/names.ts";
import { columnOfType } from "./catalogue.ts";
import { PostgresSession } from "./session.ts";
import { syntax } from "./syntax.ts";
import { columnOf, declarationFor, FAMILY } from "./types.ts";

/** The server cuts longer names short, with only a notice. */
const NAME_BYTES = 63;
/** Autovacuum sees to the rest of a wide table. */
const ANALYSED_COLUMNS = 16;
const SYSTEM_COLUMNS = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

/** Off for work tables: it would only slow the load, and each later step would wait a second to push it aside. */
const AUTOVACUUM = "autovacuum_enabled";

function fits(name: string): boolean {
  return Buffer.byteLength(name) <= NAME_BYTES;
}

function workKeyName(work: TableName): string {
  return `${work.name}_pkey`;
}

export class PostgresBuilder extends PostgresSession implements Builder {
  readonly tableOptions = "";

  async designTable(table: TableName, source: Table): Promise<NewTable> {
    const long = [table.name, ...source.columns.map(({ name }) => name)].find((name) => !fits(name));
    if (long !== undefined) {
      throw new FerrylineError(
        "refused",
        `The name ${long} is longer than PostgreSQL's ${NAME_BYTES} bytes. Rename it.`,
      );
    }
    const reserved = source.columns.find(({ name }) => SYSTEM_COLUMNS.includes(name));
    if (reserved) {
      const problem = `PostgreSQL keeps the name of the column ${reserved.name} of ${source.name} for itself.`;
      throw new FerrylineError("refused", `${problem} Rename it in mapping.fields.`);
    }
    const keyName = `${table.name}_pkey`;
    const [hasSchema, keyNameTaken] = (
      await this.query(
        `SELECT to_regnamespace(${syntax.text(syntax.name(table.schema))}),
                to_regclass(${syntax.text(qualified(syntax, { ...table, name: keyName }))})`,
      )
    )[0]!;
    if (!hasSchema)
      throw new FerrylineError(
        "refused",
        `There is no schema ${table.schema} in ${this.connection.link.url}. Create it.`,
      );

    const notes: string[] = [];
    const columns: Column[] = [];
    for (const column of source.columns) {
      const { name, type, nullable, native } = column;
      const own = native?.family === FAMILY;
      const kept = own && (native.builtIn ? column : await columnOfType(this, column));
      if (own && !kept)
        notes.push(`${table.name}.${name} is text, because the destination has no type ${native.declaration}.`);
      columns.push(kept || columnOf(name, declarationFor(type), nullable));
    }
    return { columns, notes, keyName: fits(keyName) && !keyNameTaken ? keyName : undefined };
  }

  async tablesWithPrefix(schema: string, prefix: string): Promise<string[]> {
    const rows = await this.query(
      `SELECT relname FROM pg_class WHERE relkind = 'r' AND relname LIKE ${syntax.text(`${prefix.replaceAll("_", "\\_")}%`)}
         AND relnamespace = to_regnamespace(${syntax.text(syntax.name(schema))})`,
    );
    return rows.map(([name]) => name!);
  }

  createWorkTable(work: TableName, columns: Column[], definition?: TableDefinition): string {
    const declarations = columns.map(({ name, nullable, native }) => {
      // The constraint would otherwise be named after the work table.
      const constraint = `${definition?.name}_${name}_not_null`;
      const notNull = `${fits(constraint) ? ` CONSTRAINT ${syntax.name(constraint)}` : ""} NOT NULL`;
      return `${syntax.name(name)} ${native!.declaration}${definition && !nullable ? notNull : ""}`;
    });
    // Staged rows are logged once, when they are published. A crash empties them, which publishing notices.
    return `CREATE ${definition ? "" : "UNLOGGED"} TABLE ${qualified(syntax, work)} (${declarations.join(", ")}) WITH (${AUTOVACUUM} = off)`;
  }

  addColumns(table: TableName, columns: Column[]): Promise<Statement> {
    const clauses = columns.map(({ name, native }) => `ADD IF NOT EXISTS ${syntax.name(name)} ${native!.declaration}`);
    return Promise.resolve({ sql: `ALTER TABLE ${qualified(syntax, table)} ${clauses.join(", ")}` });
  }

  completeTable(work: TableName, { key }: TableDefinition, columns: Column[]): Promise<Statement[]> {
    const table = qualified(syntax, work);
    const addKey = `ALTER TABLE ${table} ADD CONSTRAINT ${syntax.name(workKeyName(work))} PRIMARY KEY (${nameList(syntax, key)})`;
    // The smallest sample gives the planner a start. Naming the columns leaves the table due for autovacuum's full one.
    const analyse = `ANALYZE ${table} (${nameList(
      syntax,
      columns.slice(0, ANALYSED_COLUMNS).map(({ name }) => name),
    )})`;
    const statements = [...(key.length > 0 ? [addKey] : []), "SET LOCAL default_statistics_target = 1", analyse];
    return Promise.resolve(statements.map((sql) => ({ sql })));
  }

  rename(tables: { work: TableName; definition: TableDefinition }[]): ReturnType<Builder["rename"]> {
    const statements = tables.flatMap(({ work, definition: { name, key, keyName } }) => {
      const alter = `ALTER TABLE ${qualified(syntax, work)}`;
      const renameKey =
        key.length > 0 &&
        keyName &&
        `${alter} RENAME CONSTRAINT ${syntax.name(workKeyName(work))} TO ${syntax.name(keyName)}`;
      return [
        ...(renameKey ? [renameKey] : []),
        `${alter} RESET (${AUTOVACUUM})`,
        `${alter} RENAME TO ${syntax.name(name)}`,
      ];
    });
    return { statements, transactional: true };
  }
}
