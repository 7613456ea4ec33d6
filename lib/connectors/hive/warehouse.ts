import type { Batch, RejectRow } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import type { TableName, TextRow } from "../sql/dialect.ts";
import { conditionOf } from "../sql/errors.ts";
import { qualified } from "../sql/names.ts";
import { applyRules } from "../warehouse/checks.ts";
import type { StoredTable, Warehouse } from "../warehouse/warehouse.ts";
import { parseDescription, type Storage } from "./catalogue.ts";
import type { Channel } from "./channel.ts";
import { isFetchedAsBytes, printed, rulesFor, withoutBadText } from "./printing.ts";
import { syntax } from "./syntax.ts";
import { columnOf, FAMILY } from "./types.ts";

export interface HiveTable extends StoredTable {
  storage: Storage;
}

/** What the metastore takes as the name of a table or a database. */
export const VALID_NAME = /^\w{1,128}$/;

const GUESSED_NESTED_BYTES = 200;

/** Hive's SQL, and Spark's, over any channel. */
export class HiveWarehouse implements Warehouse<HiveTable> {
  readonly family = FAMILY;
  readonly syntax = syntax;
  readonly defaultSchema: string;
  readonly channel: Channel;

  constructor(channel: Channel) {
    this.channel = channel;
    this.defaultSchema = channel.defaultSchema;
  }

  query(sql: string): Promise<TextRow[]> {
    return this.channel.query(sql);
  }

  async tables(): Promise<TableName[]> {
    const schema = this.defaultSchema;
    return (await this.channel.tableNames(schema)).sort().map((name) => ({ schema, name }));
  }

  async relation({
    schema = this.defaultSchema,
    name,
  }: {
    schema?: string;
    name: string;
  }): Promise<HiveTable | undefined> {
    if (!VALID_NAME.test(name)) return undefined;
    const table = { schema: schema.toLowerCase(), name: name.toLowerCase() };
    const rows = await this.query(`DESCRIBE FORMATTED ${qualified(syntax, table)}`).catch((error: unknown) => {
      if (conditionOf(error) !== "missing-table") throw error;
    });
    if (!rows) return undefined;
    const { columns, isView, ...layout } = parseDescription(rows);
    const plain = { generated: false, hasDefault: false, counts: false };
    return {
      ...table,
      ...layout,
      address: `${FAMILY}://${new URL(this.channel.url).host}/${table.schema}/${table.name}`,
      columns: columns.map(([column, type]) => ({ ...columnOf(column, type, this.channel.engine), ...plain })),
      key: [],
      splitKey: [],
      unwritable: isView ? "it is a view. Name a table." : undefined,
    };
  }

  async queryColumns(from: string): Promise<Column[]> {
    const described = await this.channel.describe(`SELECT * FROM ${from}`);
    return described.map(([name, declaration]) => columnOf(name, declaration, this.channel.engine));
  }

  printed(column: Column, expression: string): string {
    return printed(this.channel.engine, column, expression);
  }

  printedBytes(column: Column, expression: string): string {
    const sql = this.printed(column, expression);
    // Hive prints such a value only as part of a result.
    return sql === expression ? String(GUESSED_NESTED_BYTES) : `length(${sql})`;
  }

  async *rows(
    sql: string,
    columns: Column[],
    { rowBytes, reject }: { rowBytes: number; reject: RejectRow },
  ): AsyncIterable<Batch> {
    const rules = columns.map((column) => rulesFor(this.channel.engine, column));
    for await (const batch of this.channel.rows(sql, { binary: columns.map(isFetchedAsBytes), rowBytes })) {
      yield await applyRules(batch, columns, rules, reject, withoutBadText(batch, columns));
    }
  }

  async quantiles(column: string, from: string, parts: number): Promise<number[]> {
    const shares = Array.from({ length: parts - 1 }, (_, index) => `CAST(${(index + 1) / parts} AS DOUBLE)`);
    const items = shares.map((_, index) => `bounds[${index}]`);
    const [row] = await this.query(
      `SELECT ${items.join(", ")} FROM (SELECT percentile_approx(CAST(${column} AS DOUBLE), array(${shares.join(", ")}), 1000) AS bounds FROM ${from}) found`,
    );
    return row!.flatMap((value) => (value === null ? [] : [Number(value)]));
  }

  bucket(columns: Column[], count: number): string {
    return `pmod(hash(${columns.map(({ name }) => syntax.name(name)).join(", ")}), ${count})`;
  }

  close(): void {
    this.channel.close();
  }
}
