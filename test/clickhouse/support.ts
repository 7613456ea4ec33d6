import { it, onTestFinished } from "vitest";
import { Proxy } from "../faults/proxy.ts";
import { sorted } from "../support/databases.ts";
import type { Place } from "../support/places.ts";
import { runsAll } from "../testbed/environments.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { createDatabaseOn, quoted, type ClickHouseDatabase } from "./database.ts";
import { hasDebianServer, startChdb, startDebianServer, type ClickHouseServer } from "./servers.ts";

export type OpenDatabase = () => Promise<ClickHouseDatabase>;

function opener(server: () => Promise<ClickHouseServer>): OpenDatabase {
  return async () => {
    const database = await createDatabaseOn(await server());
    onTestFinished(async () => void (await database.run(`DROP DATABASE ${database.name}`)));
    return database;
  };
}

export const modernDatabase = opener(onDemand(startChdb));
export const oldDatabase = opener(onDemand(startDebianServer));

if (!hasDebianServer) it.skip("ClickHouse 18.16: apt knows no clickhouse-server");
if (!runsAll) it.skip("chdb: only npm run test:all installs it");

export const VERSIONS: [string, OpenDatabase][] = [
  ...(hasDebianServer ? [["ClickHouse 18.16", oldDatabase] as [string, OpenDatabase]] : []),
  ...(runsAll ? [["chdb", modernDatabase] as [string, OpenDatabase]] : []),
];

export async function placeIn(open: OpenDatabase): Promise<Place> {
  const database = await open();
  const proxy = await Proxy.before(database.url);
  const table = (name: string): string => quoted(name, "`");
  return {
    link: { url: proxy.url },
    source: (name) => ({ table: name }),
    destination: (name) => ({ table: name }),
    async put(name, { columns, rows }) {
      const declared = columns.map((column, place) => `${table(column)} ${place ? "Nullable(String)" : "Int32"}`);
      await database.run(
        `CREATE TABLE ${table(name)} (${declared}) ENGINE = MergeTree() ORDER BY ${table(columns[0]!)}`,
      );
      const tuples = rows.map(
        ([id, ...rest]) => `(${[id, ...rest.map((value) => (value === null ? "NULL" : quoted(value)))]})`,
      );
      if (rows.length > 0) await database.run(`INSERT INTO ${table(name)} VALUES ${tuples}`);
    },
    async get(name) {
      if (!(await database.tables()).includes(name)) return undefined;
      const about = `system.columns WHERE database = '${database.name}' AND table = ${quoted(name)}`;
      const columns = (await database.rows(["name"], about)).flat() as string[];
      return { columns, rows: sorted(await database.rows(columns.map(table), table(name))) };
    },
    leftovers: async () => (await database.tables()).filter((name) => name.startsWith("_")),
    cutShort: async () => proxy.cutAll(),
  };
}
