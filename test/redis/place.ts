import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import type { Place } from "../support/places.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { startRedis, type RedisServer } from "../testbed/servers/redis.ts";

export const redisServer = onDemand(() => startRedis("--enable-debug-command", "local", "--hz", "100"));

let databases = 0;

/** A database of the test's own, and a client that is not the connector's. */
export async function redisDatabase(given?: RedisServer) {
  const { port, password } = given ?? (await redisServer());
  const db = given ? 0 : ++databases;
  const client = new Redis({ host: "127.0.0.1", port, password, db, protocol: 2 });
  onTestFinished(() => client.disconnect());
  const keys = async (prefix = "") => (await client.keys("*")).filter((key) => key.startsWith(prefix)).sort();
  return {
    db,
    client,
    keys,
    url: `redis://:${password}@127.0.0.1:${port}/${db}`,
    hashes: async (prefix = "") =>
      Object.fromEntries(await Promise.all((await keys(prefix)).map(async (key) => [key, await client.hgetall(key)]))),
  };
}

export async function redisPlace(): Promise<Place> {
  const { client, url, db, keys, hashes } = await redisDatabase();
  let keyColumn = "id";
  return {
    schemaless: true,
    keyed: true,
    link: { url },
    source: (table) => ({ table, redis: { key: [keyColumn] } }),
    destination: (table) => ({ table }),
    async put(name, { columns, rows }) {
      keyColumn = columns[0]!;
      const fieldsOf = (row: (string | null)[]) =>
        row.flatMap((value, at) => (value === null ? [] : [columns[at]!, value]));
      await Promise.all(rows.map((row) => client.hset(`${name}:${row[0]}`, fieldsOf(row))));
      // Each look-up moves a rehash on, and the keys' order stays the same only once that has ended.
      await Promise.all([...rows, ...rows].map((row) => client.exists(`${name}:${row[0]}`)));
    },
    async get(name) {
      const found: Record<string, string>[] = Object.values(await hashes(`${name}:`));
      const columns = [...new Set(found.flatMap(Object.keys))];
      return found.length > 0
        ? { columns, rows: found.map((hash) => columns.map((column) => hash[column] ?? null)) }
        : undefined;
    },
    leftovers: () => keys("_"),
    async cutShort() {
      const own = await client.client("ID");
      for (const [, id] of String(await client.client("LIST")).matchAll(new RegExp(`^id=(\\d+) .* db=${db} `, "gm"))) {
        if (Number(id) !== own) await client.call("CLIENT", "KILL", "ID", id!);
      }
    },
  };
}
