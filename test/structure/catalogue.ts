// What each server's own catalogue says of a database, as sorted lines.
import { between } from "../support/databases.ts";
import type { Database } from "../testbed/index.ts";

export function whole(from: Database, to: Database, destination: object = {}, more: object = {}) {
  return { ...between(from, to, { tables: ["*"] }, destination), ...more };
}

export async function lines(database: Database, sql: string): Promise<string[]> {
  return (await database.query(sql)).map((row) => row.filter((cell) => cell !== null).join(" ")).sort();
}

const USERS = (schema: string) => `${schema}::regnamespace::text !~ '^(pg_|information_schema)'`;

export function postgresCatalogue(database: Database): Promise<string[]> {
  return lines(
    database,
    `SELECT concat_ws(' ', oid::regclass, relkind, reloptions, pg_get_partkeydef(oid), pg_get_expr(relpartbound, oid),
         pg_get_indexdef(oid), obj_description(oid, 'pg_class'), (SELECT string_agg(inhparent::regclass::text, ',') FROM pg_inherits WHERE inhrelid = oid))
       FROM pg_class WHERE ${USERS("relnamespace")} AND relkind <> 'v'
     UNION ALL SELECT concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod), attnotnull, attidentity, attgenerated,
         attcollation::regcollation, pg_get_expr(adbin, adrelid), col_description(attrelid, attnum))
       FROM pg_attribute JOIN pg_class c ON c.oid = attrelid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
       WHERE ${USERS("relnamespace")} AND relkind IN ('r', 'p', 'c') AND attnum > 0
     UNION ALL SELECT concat_ws(' ', conrelid::regclass, contypid::regtype, conname, pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint'))
       FROM pg_constraint WHERE ${USERS("connamespace")} AND contype <> 'n'
     UNION ALL SELECT concat_ws(' ', oid::regtype, typtype, typnotnull, typdefault, (SELECT string_agg(enumlabel, ',' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
       FROM pg_type t WHERE ${USERS("typnamespace")} AND typtype IN ('e', 'd', 'r', 'm')
     UNION ALL SELECT concat_ws(' ', seqrelid::regclass, seqtypid::regtype, seqstart, seqincrement, seqmin, seqmax, seqcycle) FROM pg_sequence
     UNION ALL SELECT 'schema ' || nspname FROM pg_namespace WHERE ${USERS("oid")}
     UNION ALL SELECT 'extension ' || extname FROM pg_extension`,
  );
}

/** Without the table's default character set, since each column has its own. */
export async function mysqlCatalogue(database: Database): Promise<string[]> {
  const found = [];
  for (const table of await database.tables()) {
    const sql = (await database.query(`SHOW CREATE TABLE \`${table}\``))[0]![1]!;
    const bare = sql.replace(/ (CHARACTER SET \w+|COLLATE[ =]\w+|DEFAULT CHARSET=\w+|ROW_FORMAT=\w+)|,$/gm, "");
    found.push(...bare.split("\n").map((line) => `${table} ${line}`));
  }
  const collations =
    "SELECT table_name, column_name, collation_name FROM information_schema.columns WHERE table_schema = database()";
  return [...found.sort(), ...(await lines(database, `${collations} AND table_name <> 'v'`))];
}

/** Each foreign key's columns and actions, in the same words for every server. */
export function foreignKeys(database: Database): Promise<string[]> {
  const schema = database.engine === "postgres" ? "'public'" : "database()";
  return lines(
    database,
    `SELECT k.table_name, k.column_name, replace(delete_rule, 'RESTRICT', 'NO ACTION'), replace(update_rule, 'RESTRICT', 'NO ACTION')
     FROM information_schema.referential_constraints r JOIN information_schema.key_column_usage k
       ON k.constraint_name = r.constraint_name AND k.constraint_schema = r.constraint_schema WHERE r.constraint_schema = ${schema}`,
  );
}

export function indexNames(database: Database): Promise<string[]> {
  return lines(
    database,
    database.engine === "postgres"
      ? "SELECT tablename, indexname FROM pg_indexes WHERE schemaname = 'public'"
      : "SELECT DISTINCT table_name, index_name FROM information_schema.statistics WHERE table_schema = database()",
  );
}
