import { onTestFinished } from "vitest";
import { AWKWARD_NAME } from "../conformance/awkward.ts";
import type { Row } from "../testbed/index.ts";
import { sorted } from "./databases.ts";
import type { Place } from "./places.ts";

/** A database that a test reaches through the bare driver. */
export interface LiveDatabase {
  run(sql: string, values?: Row): Promise<Row[]>;
  close(): unknown;
  name(name: string): string;
  /** From 1. */
  placeholder(place: number): string;
  text: string;
  /** Queries for the names of the user's tables, and for those of one table's columns, given its name. */
  tables: string;
  columns: string;
  /** A query for the statements that end this user's other sessions. */
  kills: string;
  analyse?(table: string): Promise<unknown>;
  awkward?: Place["awkward"];
}

export function partsOf(url: string) {
  const { hostname, port, username, password, pathname, searchParams } = new URL(url);
  const [user, secret, path] = [username, password, pathname.slice(1)].map(decodeURIComponent);
  const mode =
    searchParams.get("sslmode") ?? (["localhost", "127.0.0.1"].includes(hostname) ? "disable" : "verify-full");
  return {
    host: hostname,
    port: Number(port),
    user,
    password: secret,
    path,
    tls: mode !== "disable",
    verifies: mode !== "require",
  };
}

/** It drops the suite's tables, and any that a run has left, before and after the test. */
export async function livePlace(url: string, database: LiveDatabase): Promise<Place> {
  const { run, name: quoted, awkward } = database;
  const tables = async () => (await run(database.tables)).flat() as string[];
  const leftovers = async () => (await tables()).filter((name) => name.startsWith("_ferryline_"));
  async function tidy() {
    const own = (await tables()).filter((name) => ["t", awkward?.name ?? AWKWARD_NAME].includes(name));
    for (const name of [...own, ...(await leftovers())]) await run(`DROP TABLE ${quoted(name)}`);
  }
  await tidy();
  onTestFinished(() => tidy().finally(database.close));
  return {
    link: { url },
    awkward,
    leftovers,
    source: (table) => ({ table }),
    destination: (table) => ({ table }),
    async put(name, { columns, rows }) {
      const declared = columns.map(
        (column, place) => `${quoted(column)} ${place ? database.text : "INTEGER PRIMARY KEY"}`,
      );
      await run(`CREATE TABLE ${quoted(name)} (${declared})`);
      const insert = `INSERT INTO ${quoted(name)} VALUES (${columns.map((_, place) => database.placeholder(place + 1))})`;
      for (const row of rows) await run(insert, row);
      await database.analyse?.(name);
    },
    async get(name) {
      if (!(await tables()).includes(name)) return undefined;
      const columns = (await run(database.columns, [name])).flat() as string[];
      return { columns, rows: sorted(await run(`SELECT * FROM ${quoted(name)}`)) };
    },
    async cutShort() {
      for (const [kill] of await run(database.kills)) await run(kill!);
    },
  };
}
