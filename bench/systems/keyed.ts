// A floor runs the store's own client on rows that are already in its form, while psql does PostgreSQL's share.
import type { Row } from "../../test/testbed/sessions/session.ts";
import { psql, shell, type Timing } from "../shell.ts";
import { SALES_FIELDS, SALES_LIKE } from "./documents.ts";
import type { SystemBed } from "./system.ts";

export const FIELDS = SALES_FIELDS.split(",");

export interface KeyedBed {
  rows: Row[];
  /** The number of rows, and of their values' bytes. */
  expected: string;
  exporting(client: () => Promise<unknown>): Promise<Timing>;
  importing(client: () => Promise<unknown>): Promise<Timing>;
}

export async function keyedBed({ folder, source, target }: SystemBed): Promise<KeyedBed> {
  const rows = await source.query(`SELECT ${FIELDS.map((field) => `${field}::text`).join()} FROM sales`);
  const bytes = rows.flat().reduce((sum, value) => sum + Buffer.byteLength(value ?? ""), 0);
  await shell(`${psql(source)} -c "COPY sales TO STDOUT" > sales.tsv`, folder);
  const beside = (script: string) => async (client: () => Promise<unknown>) => {
    const started = performance.now();
    await Promise.all([shell(script, folder), client()]);
    return { seconds: (performance.now() - started) / 1000 };
  };
  return {
    rows,
    expected: `${rows.length},${bytes}`,
    exporting: beside(`${psql(source)} -c "COPY sales TO STDOUT" > /dev/null`),
    importing: async (client) => {
      const copy = await beside(`${psql(target)} -c "${SALES_LIKE}" -c "COPY sales FROM STDIN" < sales.tsv`)(client);
      const key = await shell(`${psql(target)} -c "ALTER TABLE sales ADD PRIMARY KEY (id)"`, folder);
      return { seconds: copy.seconds + key.seconds };
    },
  };
}
