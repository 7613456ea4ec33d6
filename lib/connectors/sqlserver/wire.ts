import tedious, { type BulkLoad, type Connection } from "tedious";
import { BATCH_BYTES } from "../../rows/batch.ts";
import { Channel } from "../sql/channel.ts";
import type { TextRow } from "../sql/dialect.ts";
import type { ValueWire } from "../sql/plain/session.ts";
import { cellText, type Cell } from "./decode.ts";
import type { BulkColumn } from "./encode.ts";
import { classify } from "./errors.ts";
import { syntax } from "./syntax.ts";

const COUNT = "fl__count";
const CHANGES_ROWS = /^(INSERT|UPDATE|DELETE|MERGE) /;

/** The driver's own count includes what triggers do. The semicolon also ends a MERGE, which needs one. */
export function withCount(sql: string): string {
  return CHANGES_ROWS.test(sql) ? `${sql};\nSELECT ROWCOUNT_BIG() AS ${COUNT}` : sql;
}

export interface SqlServerWire extends ValueWire {
  /** How the database keeps old versions of rows for readers: for a whole transaction, for a statement, or not. */
  versions: "transaction" | "statement" | "none";
  /** Answers the server's count. */
  bulkLoad(table: string, columns: BulkColumn[], rows: unknown[][]): Promise<number>;
}

export function newBulkLoad(
  client: Connection,
  table: string,
  columns: BulkColumn[],
  done: (error: Error | null | undefined, count?: number) => void,
): BulkLoad {
  // Loads into a heap share this lock. Row locks would escalate to one that shuts the other slices out.
  const load = client.newBulkLoad(table, { keepNulls: true, lockTable: true }, done);
  for (const { name, type, options } of columns) load.addColumn(name, type, options);
  // The driver's own statement does not escape names.
  const list = load.columns.map((column) => `${syntax.name(column.name)} ${column.type.declaration(column)}`);
  load.getBulkInsertSql = () => `INSERT BULK ${table} (${list.join(", ")})${load.getOptionsSql()}`;
  return load;
}

/** Each statement is a batch of its own, so that what it sets stays set. */
export function wireOver(
  client: Connection,
  url: string,
): Omit<SqlServerWire, "defaultSchema" | "identity" | "versions"> {
  function send(sql: string, onRow: (cells: Cell[]) => void, onEnd: (error?: Error) => void): tedious.Request {
    let failure: unknown;
    const request = new tedious.Request(sql, (error) => {
      failure ??= error;
      onEnd(failure ? classify(url, failure) : undefined);
    });
    request.on("row", (cells: Cell[]) => {
      try {
        onRow(cells);
      } catch (error) {
        failure ??= error;
      }
    });
    client.execSqlBatch(request);
    return request;
  }
  const run = (sql: string, onRow: (cells: Cell[]) => void): Promise<void> =>
    new Promise((resolve, reject) => send(sql, onRow, (error) => (error ? reject(error) : resolve())));

  return {
    url,
    async query(sql) {
      const rows: TextRow[] = [];
      await run(sql, (cells) => rows.push(cells.map(cellText)));
      return rows;
    },
    async execute(sql) {
      let count = 0;
      await run(withCount(sql), ([cell]) => {
        if (cell!.metadata.colName === COUNT) count = Number(cell!.value);
      });
      return count;
    },
    stream(sql) {
      const channel = new Channel<TextRow[]>({ pause: () => request.pause(), resume: () => request.resume() });
      let [rows, size] = [[] as TextRow[], 0];
      const flush = (): void => {
        if (rows.length > 0) channel.push(rows);
        [rows, size] = [[], 0];
      };
      const add = (cells: Cell[]): void => {
        const row = cells.map(cellText);
        rows.push(row);
        for (const text of row) size += (text?.length ?? 0) + 1;
        if (size >= BATCH_BYTES) flush();
      };
      const request = send(sql, add, (error) => {
        flush();
        channel.end(error);
      });
      return channel;
    },
    bulkLoad: (table, columns, rows) =>
      new Promise((resolve, reject) => {
        const load = newBulkLoad(client, table, columns, (error, count) =>
          error ? reject(classify(url, error)) : resolve(count!),
        );
        client.execBulkLoad(load, rows);
      }),
    close: () => client.close(),
  };
}
