import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Database } from "../test/testbed/database.ts";
import { ferryline, mysql, psql, shell } from "./shell.ts";
import type { BenchTable } from "./tables.ts";

export interface Bed {
  folder: string;
  postgresSource: Database;
  postgresTarget: Database;
  mysqlTarget: Database;
  /** pgloader cannot log in to MySQL 8.4, so its source is MariaDB. */
  mariadbSource?: Database;
}

/** How to start from nothing, and to tell that the rows arrived. */
export interface Outcome {
  reset(): Promise<unknown>;
  /** Equal for equal rows. */
  fingerprint(): Promise<string>;
  expected: string;
}

export interface Contest extends Outcome {
  /** The arguments of `ferryline copy`. */
  copy: string[];
  peer: string;
  /** A bare script that does only the servers' share of the work, on two connections. */
  floor?: string;
}

export interface Path {
  name: string;
  peerName: string;
  mustReach: number;
  needsPgloader?: boolean;
  set(bed: Bed, table: BenchTable): Promise<Contest>;
}

export async function postgresFingerprint(database: Database, table: string): Promise<string> {
  return String(await database.query(`SELECT count(*), sum(hashtextextended(t::text, 0)) FROM ${table} AS t`));
}

async function intoPostgres({ postgresSource, postgresTarget }: Bed, name: string): Promise<Outcome> {
  return {
    reset: () => postgresTarget.query(`DROP TABLE IF EXISTS ${name}; CHECKPOINT`),
    fingerprint: () => postgresFingerprint(postgresTarget, name),
    expected: await postgresFingerprint(postgresSource, name),
  };
}

async function columnNames({ postgresSource }: Bed, table: string): Promise<string[]> {
  const rows = await postgresSource.query(
    `SELECT attname FROM pg_attribute WHERE attrelid = '${table}'::regclass AND attnum > 0 ORDER BY attnum`,
  );
  return rows.flat() as string[];
}

function copyIntoMysql(bed: Bed, target: Database, { name, mysqlColumns }: BenchTable): string {
  const create = `CREATE TABLE ${name} (id bigint PRIMARY KEY, ${mysqlColumns})`;
  const load = `LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE ${name} CHARACTER SET utf8mb4`;
  return `${psql(bed.postgresSource)} -c "COPY ${name} TO STDOUT" | ${mysql(target)} -e "${create}; ${load}"`;
}

export async function fillMariadb(bed: Bed, table: BenchTable): Promise<void> {
  const source = bed.mariadbSource!;
  await source.query("SET foreign_key_checks = 0");
  for (const name of await source.tables()) await source.query(`DROP TABLE ${name}`);
  await shell(copyIntoMysql(bed, source, table), bed.folder);
  await source.query(`ANALYZE TABLE ${table.name}`);
}

async function barePipes({ postgresSource, postgresTarget, folder }: Bed, table: string): Promise<string> {
  await shell(`pg_dump --section=pre-data -t ${table} ${postgresSource.url} > create.sql`, folder);
  const [middle] = (
    await postgresSource.query(`SELECT relpages / 2 FROM pg_class WHERE oid = '${table}'::regclass`)
  )[0]!;
  const half = (operator: string): string =>
    `${psql(postgresSource)} -c "COPY (SELECT * FROM ${table} WHERE ctid ${operator} '(${middle},0)') TO STDOUT (FORMAT binary)" |
     ${psql(postgresTarget)} -c "COPY ${table} FROM STDIN (FORMAT binary)"`;
  return `${psql(postgresTarget)} -f create.sql; ${half("<")} & ${half(">=")}; wait
    ${psql(postgresTarget)} -c "ALTER TABLE ${table} ADD PRIMARY KEY (id)"`;
}

function exportCsv(bed: Bed, table: string, file: string): string {
  return `${psql(bed.postgresSource)} -c "\\copy ${table} TO '${file}' (FORMAT csv, HEADER)"`;
}

/** The MD5 of a file, or of a folder's parts joined, without their headers. */
async function csvFingerprint(path: string, headerBytes: number): Promise<string> {
  const files = (await stat(path)).isDirectory()
    ? (await readdir(path)).sort().map((name) => join(path, name))
    : [path];
  const hash = createHash("md5");
  for (const file of files)
    for await (const chunk of createReadStream(file, { start: headerBytes })) hash.update(chunk);
  return hash.digest("hex");
}

function intoCsv(name: string, destination: string): Path {
  return {
    name,
    peerName: "psql \\copy",
    mustReach: 0.8,
    async set(bed, table) {
      const output = join(bed.folder, destination.replace(/\/$/, ""));
      const headerBytes = (await columnNames(bed, table.name)).join().length + 1;
      const peer = exportCsv(bed, table.name, output);
      const reset = (): Promise<void> => rm(output, { recursive: true, force: true });
      const fingerprint = (): Promise<string> => csvFingerprint(output, headerBytes);
      await reset();
      await shell(peer, bed.folder);
      return {
        copy: [bed.postgresSource.url, destination, "--table", table.name],
        peer,
        reset,
        fingerprint,
        expected: await fingerprint(),
      };
    },
  };
}

export const paths: Path[] = [
  {
    name: "MySQL to PostgreSQL",
    peerName: "pgloader",
    mustReach: 3,
    needsPgloader: true,
    async set(bed, table) {
      const source = bed.mariadbSource!;
      // Left to itself, pgloader would make a schema, and turn DATETIME into timestamptz.
      // It runs out of memory on wide rows unless it reads less far ahead.
      const options = table.name === "wide" ? "WITH prefetch rows = 5000, batch rows = 5000" : "";
      const command = `LOAD DATABASE FROM ${source.url} INTO ${bed.postgresTarget.url} ${options}
        CAST type datetime to timestamp ALTER SCHEMA '${source.name}' RENAME TO 'public';`;
      return {
        ...(await intoPostgres(bed, table.name)),
        copy: [source.url, bed.postgresTarget.url, "--table", table.name],
        peer: `echo "${command}" > pgloader.load; pgloader --quiet --root-dir "$PWD/pgloader" pgloader.load`,
      };
    },
  },
  {
    name: "PostgreSQL to PostgreSQL",
    peerName: "pg_dump | psql",
    mustReach: 1.2,
    set: async (bed, { name }) => ({
      ...(await intoPostgres(bed, name)),
      copy: [bed.postgresSource.url, bed.postgresTarget.url, "--table", name],
      peer: `pg_dump -t ${name} ${bed.postgresSource.url} | ${psql(bed.postgresTarget)}`,
      floor: await barePipes(bed, name),
    }),
  },
  {
    name: "CSV to PostgreSQL",
    peerName: "psql \\copy",
    mustReach: 1,
    async set(bed, { name }) {
      await shell(exportCsv(bed, name, `${name}.csv`), bed.folder);
      const outcome = await intoPostgres(bed, name);
      const copy = [`${name}.csv`, bed.postgresTarget.url];
      // The peer's table gets the types that are inferred, and its rows are the ones to match.
      await outcome.reset();
      await ferryline(["copy", ...copy], bed.folder);
      const columns = await bed.postgresTarget.query(
        `SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '${name}'::regclass AND attnum > 0 ORDER BY attnum`,
      );
      const peer = `${psql(bed.postgresTarget)} -c "CREATE TABLE ${name} (${columns.join()})" -c "\\copy ${name} FROM '${name}.csv' (FORMAT csv, HEADER)"`;
      await outcome.reset();
      await shell(peer, bed.folder);
      return { ...outcome, expected: await outcome.fingerprint(), copy, peer };
    },
  },
  {
    name: "PostgreSQL to MySQL",
    peerName: "COPY | LOAD DATA",
    mustReach: 1,
    async set(bed, table) {
      const { mysqlTarget, postgresSource, folder } = bed;
      const row = (await columnNames(bed, table.name)).map((column) => `quote(${column})`).join();
      const peer = copyIntoMysql(bed, mysqlTarget, table);
      const reset = (): Promise<unknown> =>
        mysqlTarget.query(`DROP TABLE IF EXISTS ${table.name}; RESET BINARY LOGS AND GTIDS`);
      const fingerprint = async (): Promise<string> =>
        String(await mysqlTarget.query(`SELECT count(*), sum(crc32(concat_ws(',', ${row}))) FROM ${table.name}`));
      await shell(peer, folder);
      return {
        copy: [postgresSource.url, mysqlTarget.url, "--table", table.name],
        peer,
        reset,
        fingerprint,
        expected: await fingerprint(),
      };
    },
  },
  intoCsv("PostgreSQL to CSV parts", "export/"),
  intoCsv("PostgreSQL to one CSV file", "export.csv"),
];
