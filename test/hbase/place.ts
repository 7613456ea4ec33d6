import type { Place } from "../support/places.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { startHBaseShell } from "../testbed/servers/hbase-shell.ts";
import { startHBase } from "../testbed/servers/hbase.ts";

export const hbaseServer = onDemand(startHBase);
const hbaseShell = onDemand(async () => startHBaseShell(await hbaseServer()));

type Bytes = string | Buffer;
/** By row key and then `FAMILY:QUALIFIER`. */
export type Cells = Record<string, Record<string, string>>;

/** Regions take time to make, so only the 600 rows that are cut in many ways get all. */
const SPLIT_KEYS = "2 15 25 3 35 4 45 5 55".split(" ");

let namespaces = 0;

/** A namespace of the test's own, seen through HBase's own client. `grants` are users, each followed by its rights. */
export async function hbaseNamespace(...grants: string[]) {
  const [server, shell] = [await hbaseServer(), await hbaseShell()];
  const namespace = `n${++namespaces}`;
  await shell("namespace", namespace, ...grants);
  const run = (command: string, table: string, ...words: Bytes[]) => shell(command, `${namespace}:${table}`, ...words);
  const urlOf = (user: string) => `hbase://${user}@${server.zooKeeper}/${namespace}`;
  return {
    server,
    namespace,
    run,
    urlOf,
    url: urlOf(server.superuser),
    tables: async () => (await shell("tables", namespace)).map(String),
    put: (table: string, cells: [row: Bytes, column: string, value: Bytes, time?: number][]) =>
      run(
        "put",
        table,
        ...cells.flatMap(([row, column, value, time = ""]) => [row, ...column.split(/:(.*)/s, 2), String(time), value]),
      ),
    async cells(table: string, encoding: BufferEncoding = "utf8"): Promise<Cells> {
      const words = await run("scan", table);
      const rows: Cells = {};
      for (let at = 0; at < words.length; at += 4) {
        (rows[words[at]!.toString(encoding)] ??= {})[`${words[at + 1]}:${words[at + 2]}`] =
          words[at + 3]!.toString(encoding);
      }
      return rows;
    },
  };
}

export async function hbasePlace(): Promise<Place> {
  const { server, url, run, tables, put, cells } = await hbaseNamespace();
  let keyColumn = "id";
  return {
    schemaless: true,
    keyed: true,
    awkward: { name: "_Order-1.x" },
    link: { url },
    source: (table) => ({ table, hbase: { key: [keyColumn] } }),
    destination: (table) => ({ table }),
    async put(name, { columns, rows }) {
      keyColumn = columns[0]!;
      await run(
        "create",
        name,
        "d",
        ...SPLIT_KEYS.slice(0, rows.length === 600 ? undefined : Number(rows.length > 200)),
      );
      await put(
        name,
        rows.flatMap((row) =>
          row.flatMap((value, at) =>
            value === null ? [] : [[row[0]!, `d:${columns[at]}`, value] as [string, string, string]],
          ),
        ),
      );
    },
    async get(name) {
      if (!(await tables()).includes(name)) return undefined;
      const rows = Object.values(await cells(name));
      const fields = [...new Set(rows.flatMap(Object.keys))];
      return {
        columns: fields.map((field) => field.slice(2)),
        rows: rows.map((row) => fields.map((field) => row[field] ?? null)),
      };
    },
    leftovers: async () => (await tables()).filter((name) => name.startsWith("_ferryline")),
    cutShort: async () => server.front.cut(server.superuser),
  };
}
