import { randomBytes } from "node:crypto";
import type { ClickHouseServer } from "./servers.ts";

export interface ClickHouseDatabase {
  server: ClickHouseServer;
  name: string;
  url: string;
  /** By plain HTTP, and with none of the connector's code. */
  run(sql: string): Promise<string>;
  /** Every value as the server's text for it. */
  rows(columns: string[], from: string): Promise<(string | null)[][]>;
  tables(): Promise<string[]>;
}

export const quoted = (text: string, mark = "'"): string => mark + text.replace(/[\\'`]/g, "\\$&") + mark;

export async function createDatabaseOn(server: ClickHouseServer): Promise<ClickHouseDatabase> {
  const name = `test_${randomBytes(5).toString("hex")}`;
  const run = async (sql: string, database = name): Promise<string> => {
    const response = await fetch(`http://127.0.0.1:${server.port}/?database=${database}&wait_end_of_query=1`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`tester:${server.password}`)}` },
      body: sql,
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(answer);
    return answer;
  };
  const rows = async (columns: string[], from: string): Promise<(string | null)[][]> => {
    const cells = columns.map((column) => `if(isNull(${column}), '-', hex(toString(assumeNotNull(${column}))))`);
    const lines = (await run(`SELECT ${cells.join(", ")} FROM ${from}`)).split("\n").slice(0, -1);
    return lines.map((line) =>
      line.split("\t").map((hex) => (hex === "-" ? null : Buffer.from(hex, "hex").toString())),
    );
  };
  await run(`CREATE DATABASE ${name}`, "default");
  return {
    server,
    name,
    url: `clickhouse://tester:${server.password}@127.0.0.1:${server.port}/${name}`,
    run,
    rows,
    tables: async () =>
      (await rows(["name"], `system.tables WHERE database = '${name}' ORDER BY name`)).flat() as string[],
  };
}
