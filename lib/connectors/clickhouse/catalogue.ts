import type { Relation, TableName } from "../sql/dialect.ts";
import type { Client } from "./client.ts";
import { qualified, splitOutside, text } from "./syntax.ts";
import { columnOf } from "./types.ts";

export interface StoredTable extends Relation {
  engine: string;
  /** What follows the engine in its definition: its keys and settings. */
  clauses: string;
  partitionKey: string;
  sortingKey: string;
  /** The materialized views that an insert into it feeds. */
  hasViews: boolean;
}

export interface Partition {
  id: string;
  rows: number;
  /** Rises with every insert and mutation, and not with merges. */
  version: number;
}

/** A wildcard takes no view, and no queue, which a read would empty. */
const STORING = /MergeTree$|Log$|^(Memory|Distributed|Join|EmbeddedRocksDB)$/;

/** What the SQL family's helpers ask of a session, for choosing tables and places. */
export class Catalogue {
  readonly defaultSchema: string;
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
    this.defaultSchema = client.database;
  }

  async tables(): Promise<TableName[]> {
    const schema = this.defaultSchema;
    const rows = await this.#client.query(
      `SELECT name, engine FROM system.tables WHERE database = ${text(schema)} ORDER BY name`,
    );
    const stored = rows.filter(([name, engine]) => STORING.test(engine!) && !name!.startsWith(".inner"));
    return stored.map(([name]) => ({ schema, name: name! }));
  }

  async relations(names: { schema?: string; name: string }[]): Promise<(StoredTable | undefined)[]> {
    const found = [];
    for (const name of names) found.push(await this.relation(name));
    return found;
  }

  async relation({
    schema = this.defaultSchema,
    name,
  }: Partial<TableName> & { name: string }): Promise<StoredTable | undefined> {
    const [row] = await this.#client.query(
      `SELECT engine, engine_full, partition_key, sorting_key, length(dependencies_table) FROM system.tables
       WHERE database = ${text(schema)} AND name = ${text(name)}`,
    );
    if (!row) return undefined;
    const [engine, definition, partitionKey, sortingKey, views] = row as [string, string, string, string, string];
    const columns = await this.#client.query(
      `SELECT name, type, default_kind FROM system.columns WHERE ${about({ schema, name })}`,
    );
    const table: StoredTable = {
      schema,
      name,
      address: `${this.#client.place}/${qualified({ schema, name })}`,
      columns: columns
        .filter(([, , kind]) => kind !== "ALIAS" && kind !== "EPHEMERAL")
        .map(([column, declaration, kind]) => ({
          ...columnOf(column!, declaration!),
          generated: kind === "MATERIALIZED",
          hasDefault: kind !== "",
          counts: false,
        })),
      // Its primary key is not unique.
      key: [],
      splitKey: [],
      engine,
      clauses: splitOutside(definition, " ").slice(1).join(" "),
      partitionKey,
      sortingKey,
      hasViews: views !== "0",
    };
    return table;
  }

  /** Those that have rows, in a stable order. */
  async partitions(table: TableName, parameters?: Record<string, string>): Promise<Partition[]> {
    const rows = await this.#client.query(
      `SELECT partition_id, sum(rows), max(greatest(toInt64(max_block_number), toInt64(data_version))) FROM system.parts
       WHERE ${about(table)} AND active AND rows > 0 GROUP BY partition_id ORDER BY partition_id`,
      parameters,
    );
    return rows.map(([id, count, version]) => ({ id: id!, rows: Number(count), version: Number(version) }));
  }
}

function about({ schema, name }: TableName): string {
  return `database = ${text(schema)} AND table = ${text(name)}`;
}
