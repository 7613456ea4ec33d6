import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempFolder, type Database } from "../testbed/index.ts";

/** A job that loads these files, as one folder, into the table `t`. */
export function loading(files: Record<string, string | Buffer>, to: Database, source = {}, destination = {}) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return { source: { link: `${folder}/`, ...source }, destination: { link: to.url, table: "t", ...destination } };
}

export async function typesIn(database: Database): Promise<Record<string, string>> {
  const [type, schema] = database.engine === "postgres" ? ["udt_name", "'public'"] : ["column_type", "DATABASE()"];
  const rows = await database.query(
    `SELECT column_name, ${type} FROM information_schema.columns
     WHERE table_schema = ${schema} AND table_name = 't' ORDER BY ordinal_position`,
  );
  return Object.fromEntries(rows);
}

/** More lines than any sample takes. */
export function manyLines(line: (id: number) => string, count = 30_000): string {
  return Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");
}
