import type { Database } from "../test/testbed/database.ts";
import type { Bed, Contest } from "./paths.ts";

const ROWS = 200;

export const MANY_TABLES = { name: "Many small tables", peerName: "pgloader", mustReach: 2 };

/** Each has a key and one index. Every other one also has a unique index, and every third a foreign key. */
function tableSql(n: number): string {
  const unique = n % 2 === 0 ? `, UNIQUE KEY t${n}_code (code)` : "";
  const foreign = n % 3 === 2 ? `, CONSTRAINT t${n}_up FOREIGN KEY (parent) REFERENCES t${n - 1} (id)` : "";
  return `CREATE TABLE t${n} (id int AUTO_INCREMENT PRIMARY KEY, parent int, code varchar(20) NOT NULL,
      amount decimal(10,2) DEFAULT 0, made datetime, note varchar(200), KEY t${n}_parent (parent)${unique}${foreign});
    INSERT INTO t${n} SELECT seq, ${ROWS + 1} - seq, concat('${n}-', seq), seq * 1.25, '2024-01-01' + INTERVAL seq HOUR, md5(seq + ${n})
    FROM seq_1_to_${ROWS}`;
}

/** The rows of all tables, and how many indexes and foreign keys there are. */
async function fingerprint(database: Database, count: number): Promise<string> {
  const sums = Array.from(
    { length: count },
    (_, n) =>
      `SELECT count(*) AS n, sum(amount * parent + ascii(note) + length(code) + extract(hour FROM made)) AS total FROM t${n}`,
  );
  const [schema, indexes] =
    database.engine === "postgres"
      ? ["'public'", "SELECT count(*) FROM pg_indexes WHERE tablename ~ '^t[0-9]+$'"]
      : ["database()", "SELECT count(*) FROM information_schema.statistics WHERE table_schema = database()"];
  const keys = `SELECT count(*) FROM information_schema.referential_constraints WHERE constraint_schema = ${schema}`;
  return String(
    await database.query(
      `SELECT sum(n), sum(total), (${indexes}), (${keys}) FROM (${sums.join(" UNION ALL ")}) AS sums`,
    ),
  );
}

/** A whole database from MariaDB, which must be empty at first. */
export async function manyTables({ mariadbSource, postgresTarget }: Bed, count: number): Promise<Contest> {
  const source = mariadbSource!;
  for (let n = 0; n < count; n++) await source.query(tableSql(n));
  const command = `LOAD DATABASE FROM ${source.url} INTO ${postgresTarget.url}
    CAST type datetime to timestamp ALTER SCHEMA '${source.name}' RENAME TO 'public';`;
  return {
    async reset() {
      for (let n = 0; n < count; n++) await postgresTarget.query(`DROP TABLE IF EXISTS t${n} CASCADE`);
      await postgresTarget.query("VACUUM");
      await postgresTarget.query("CHECKPOINT");
    },
    fingerprint: () => fingerprint(postgresTarget, count),
    expected: await fingerprint(source, count),
    copy: [source.url, postgresTarget.url],
    peer: `echo "${command}" > many.load; pgloader --quiet --root-dir "$PWD/pgloader" many.load`,
  };
}
