import { pathToFileURL } from "node:url";
import { parse } from "csv-parse/sync";
import { contentsOf, localStore, s3Store, type TestStore } from "../files/harness.ts";
import { createDatabase, type Engine, type Row } from "../testbed/index.ts";
import { ENGINES, insertRows, quoteName, rowsIn, sorted } from "./databases.ts";
import { protocolStores } from "./server-stores.ts";

/** The first column is an integer key, and the rest are text. */
export interface Content {
  columns: string[];
  rows: Row[];
}

/** Somewhere that a connector reads and writes, and that a test can fill and inspect without that connector. */
export interface Place {
  link: object;
  /** The job's options for reading, or writing, what has this name. */
  source(name: string): object;
  destination(name: string): object;
  put(name: string, content: Content): Promise<void>;
  /** What a reader sees, with its rows sorted. Undefined when there is nothing of that name. */
  get(name: string): Promise<Content | undefined>;
  /** What a run staged and has not removed. */
  leftovers(): Promise<string[]>;
  /** Leaves a read that is under way unable to reach its end. */
  cutShort(name: string): Promise<void>;

  /** Its rows name their own fields: columns have no order, and show only where a row has them. */
  schemaless?: true;
  /** It stores rows by key, so a load names the first column as one. */
  keyed?: true;
  /** For a system whose rules forbid the suite's awkward names: the most awkward that it allows. */
  awkward?: { name?: string; columns?: string[] };
}

/** A connector joins the conformance suite, and the tests of every pairing, with one entry here. */
export const PLACES: [string, () => Promise<Place>][] = [
  ...ENGINES.map((engine): [string, () => Promise<Place>] => [engine, () => databasePlace(engine)]),
  ["a folder", folderPlace],
  ["S3", bucketPlace],
];

/** These share all but their store with the places above, so each is paired with PostgreSQL alone. */
export const SERVER_PLACES = protocolStores.map(([name, create]): [string, () => Promise<Place>] => [
  name,
  () => create().then((served) => filePlace(served.link, served)),
]);

async function databasePlace(engine: Engine): Promise<Place> {
  const database = await createDatabase(engine);
  const isPostgres = engine === "postgres";
  return {
    link: { url: database.url },
    source: (table) => ({ table }),
    destination: (table) => ({ table }),
    async put(name, { columns, rows }) {
      const declared = columns.map(
        (column, place) => `${quoteName(database, column)} ${place ? "text" : "int PRIMARY KEY"}`,
      );
      await database.query(`CREATE TABLE ${quoteName(database, name)} (${declared})`);
      await insertRows(database, name, rows);
      await database.query(`ANALYZE ${isPostgres ? "" : "TABLE"} ${quoteName(database, name)}`);
    },
    async get(name) {
      if (!(await database.tables()).includes(name)) return undefined;
      const columns = await database.query(
        `SELECT column_name FROM information_schema.columns
         WHERE ${isPostgres ? "table_name = $1" : "table_schema = DATABASE() AND table_name = ?"} ORDER BY ordinal_position`,
        [name],
      );
      return { columns: columns.flat() as string[], rows: await rowsIn(database, name) };
    },
    async leftovers() {
      const routines = await database.query(
        `SELECT routine_name FROM information_schema.routines WHERE routine_schema = '${database.name}'`,
      );
      return [...(await database.tables()), ...routines.flat().map(String)].filter((name) => name.startsWith("_"));
    },
    async cutShort() {
      const readers = await database.query(
        isPostgres
          ? "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'COPY%'"
          : "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()",
      );
      for (const [id] of readers)
        await database.query(isPostgres ? `SELECT pg_terminate_backend(${id})` : `KILL ${id}`);
    },
  };
}

async function folderPlace(): Promise<Place> {
  const local = localStore();
  return filePlace({ url: `${pathToFileURL(local.root).href}/` }, local);
}

async function bucketPlace(): Promise<Place> {
  const bucket = await s3Store();
  return filePlace(bucket.link, bucket);
}

export function parseCsv(text: string | Buffer): Row[] {
  return parse(text, { cast: (value, { quoting }) => (value === "" && !quoting ? null : value) });
}

function filePlace(link: object, { store, leftovers }: TestStore): Place {
  const field = (value: string | null) => (value === null ? "" : `"${value.replaceAll('"', '""')}"`);
  return {
    link,
    leftovers,
    source: (name) => ({ path: `${name}/`, format: "csv" }),
    destination: (name) => ({ path: `${name}/`, format: "csv", successMarker: "_SUCCESS", duplicates: "append" }),
    async put(name, { columns, rows }) {
      const text = [columns, ...rows].map((row) => `${row.map(field)}\n`).join("");
      await store.put(`${name}/data.csv`, Buffer.from(text), "replace");
      await store.put(`${name}/_SUCCESS`, Buffer.alloc(0), "replace");
    },
    async get(name) {
      const files = Object.entries(await contentsOf(store)).filter(([path]) => path.startsWith(`${name}/`));
      if (files.length === 0) return undefined;
      const parts = files.filter(([path]) => path !== `${name}/_SUCCESS`).map(([, text]) => parseCsv(text));
      if (parts.length === files.length) throw new Error(`${name}/ has files and no success marker.`);
      return { columns: parts[0]![0] as string[], rows: sorted(parts.flatMap((rows) => rows.slice(1))) };
    },
    async cutShort(name) {
      const path = `${name}/data.csv`;
      await store.put(path, (await store.get(path))!.subarray(0, 1000), "replace");
    },
  };
}
