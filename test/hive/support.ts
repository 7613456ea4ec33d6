import { randomBytes } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { liveUrl } from "../conformance/live.ts";
import { Proxy } from "../faults/proxy.ts";
import { sorted } from "../support/databases.ts";
import type { Place } from "../support/places.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { tempFolder, type Row } from "../testbed/index.ts";
import { startSpark } from "../testbed/servers/spark.ts";
import { connectHive } from "./client.ts";

const sparkServer = onDemand(() => startSpark());
export const guardedSparkServer = onDemand(() => startSpark({ guarded: true, heap: "512m" }));

export const quoted = (name: string) => `\`${name.replaceAll("`", "``")}\``;

/** A database of its own. `FERRYLINE_TEST_HIVE_URL` names a Spark Thrift server that is already up on this machine. */
export async function hiveDatabase() {
  const given = liveUrl("HIVE");
  const address = given ? new URL(given).host : (await sparkServer()).address;
  const [client, name, stage] = [
    await connectHive(address),
    `test_${randomBytes(4).toString("hex")}`,
    `${tempFolder()}/`,
  ];
  onTestFinished(() => client.close());
  await client.sql(`CREATE DATABASE ${name}`, `USE ${name}`);
  const url = `hive://tester@${address}/${name}`;
  const tables = async () => (await client.sql("SHOW TABLES")).map(([, table]) => table!);
  const columnsOf = async (table: string) => {
    const described = await client.sql(`DESCRIBE ${table}`);
    const end = described.findIndex(([column]) => column!.startsWith("# "));
    return described.slice(0, end < 0 ? undefined : end).map(([column, type]) => [column!, type!] as const);
  };
  return {
    ...client,
    url,
    stage,
    tables,
    columnsOf,
    into: (table?: string, options: object = {}) => ({ link: url, table, stage, ...options }),
    /** Sorted, and as the server prints them. */
    async rows(table: string): Promise<Row[]> {
      const printed = (await columnsOf(table)).map(([column, type]) =>
        type === "binary" ? `hex(${quoted(column)})` : `CAST(${quoted(column)} AS STRING)`,
      );
      return sorted(await client.sql(`REFRESH TABLE ${table}`, `SELECT ${printed} FROM ${table}`));
    },
    async leftovers() {
      return [...(await tables()).filter((table) => table.startsWith("ferryline_")), ...readdirSync(stage)];
    },
  };
}

export async function hivePlace(): Promise<Place> {
  const database = await hiveDatabase();
  const proxy = await Proxy.before(database.url);
  return {
    link: { url: proxy.url },
    awkward: { name: "select" },
    source: (table) => ({ table }),
    destination: (table) => ({ table, stage: database.stage }),
    async put(name, { columns, rows }) {
      const file = join(tempFolder(), "rows.json");
      writeFileSync(file, rows.map((row) => `${JSON.stringify({ row })}\n`).join(""));
      const declared = columns.map((column, at) => `${quoted(column)} ${at ? "string" : "int"}`);
      const values = columns.map((_, at) => (at ? `row[${at}]` : "CAST(row[0] AS int)"));
      await database.sql(`CREATE TABLE ${quoted(name)} (${declared}) STORED AS PARQUET`);
      if (rows.length > 0) await database.sql(`INSERT INTO ${quoted(name)} SELECT ${values} FROM json.${quoted(file)}`);
    },
    async get(name) {
      if (!(await database.tables()).includes(name)) return undefined;
      const columns = (await database.columnsOf(quoted(name))).map(([column]) => column);
      return { columns, rows: await database.rows(quoted(name)) };
    },
    leftovers: database.leftovers,
    cutShort: async () => proxy.cutAll(),
  };
}
