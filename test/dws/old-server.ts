import pg from "pg";
import { onTestFinished } from "vitest";
import { livePlace, partsOf } from "../support/live-sql.ts";
import type { Place } from "../support/places.ts";
import { createDatabaseOn } from "../testbed/database.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { startPostgres } from "../testbed/servers/postgres.ts";

const oldServer = onDemand(() => startPostgres({}, "postgres9"));

/** A database on PostgreSQL 9.5, under a descendant's scheme. It goes when the server does. */
export async function oldDatabase(scheme: string, sql?: string) {
  const { url, connect, name } = await createDatabaseOn("postgres", await oldServer());
  const session = await connect({ pinned: false });
  onTestFinished(() => session.close());
  await session.query("SET DateStyle = ISO; SET TimeZone = UTC; SET bytea_output = hex; SET extra_float_digits = 3");
  if (sql) await session.query(sql);
  return { url: url.replace("postgres:", `${scheme}:`), name, query: session.query };
}

/** For any server that speaks PostgreSQL's protocol. */
export async function descendantPlace(url: string, defaultPort?: number): Promise<Place> {
  const { host, port, user, password, path, tls, verifies } = partsOf(url);
  const ssl = tls && { rejectUnauthorized: verifies };
  const client = new pg.Client({
    host,
    port: port || defaultPort,
    user,
    password,
    database: path,
    ssl,
    types: { getTypeParser: () => String },
  });
  await client.connect();
  const name = (text: string) => client.escapeIdentifier(text);
  return livePlace(url, {
    run: async (text, values) => (await client.query({ text, values, rowMode: "array" })).rows,
    close: () => client.end(),
    name,
    placeholder: (place) => `$${place}`,
    text: "text",
    tables: "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
    columns:
      "SELECT attname FROM pg_attribute WHERE attrelid = CAST(quote_ident($1) AS regclass) AND attnum > 0 ORDER BY attnum",
    kills:
      "SELECT 'SELECT pg_terminate_backend(' || pid || ')' FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'COPY%'",
    analyse: (table) => client.query(`ANALYZE ${name(table)}`),
  });
}
