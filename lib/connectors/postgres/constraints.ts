import type {
  Check,
  Constraints,
  Cycles,
  ForeignKey,
  Referrer,
  RowMove,
  RowRules,
  UniqueKey,
} from "../sql/constraints.ts";
import type { Session, TableName } from "../sql/dialect.ts";
import { qualified } from "../sql/names.ts";
import { tree } from "./catalogue.ts";
import { syntax } from "./syntax.ts";

export function oidOf(table: TableName): string {
  return `to_regclass(${syntax.text(qualified(syntax, table))})`;
}

function columnNames(table: string, numbers: string): string {
  return `ARRAY(SELECT attname FROM unnest(${numbers}) WITH ORDINALITY AS k (number, place)
    JOIN pg_attribute ON attrelid = ${table} AND attnum = k.number ORDER BY k.place)`;
}

export class PostgresConstraints implements Constraints {
  readonly cycles: Cycles = {
    together(statements, test) {
      const changes = statements.map((sql, place) => `_fl_change${place} AS (${sql} RETURNING 1)`);
      const counts = statements.map((_, place) => `(SELECT count(*) FROM _fl_change${place})`);
      return `WITH ${changes.join(", ")} SELECT 1 WHERE ${test(counts.join(" + "))}`;
    },
  };
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  foreignKeys(table: TableName): Promise<ForeignKey[]> {
    return this.#records(
      `SELECT conname AS name, ${columnNames("conrelid", "conkey")} AS columns,
         json_build_object('schema', nspname, 'name', relname) AS parent,
         ${columnNames("confrelid", "confkey")} AS "parentColumns", row_security_active(confrelid) AS hidden
       FROM pg_constraint JOIN pg_class p ON p.oid = confrelid JOIN pg_namespace n ON n.oid = relnamespace
       WHERE contype = 'f' AND conrelid = ${oidOf(table)} AND conparentid = 0 ORDER BY conname`,
    );
  }

  /** Each partition on either side has its copy of a key, which is left out where the original is found. */
  referrers(table: TableName): Promise<Referrer[]> {
    const named = (oid: string): string =>
      `(SELECT json_build_object('schema', nspname, 'name', relname)
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ${oid})`;
    return this.#records(
      `${tree(oidOf(table))} SELECT conname AS name, ${named("conrelid")} AS child,
         ${named("pg_partition_root(conrelid)")} AS root, ${columnNames("conrelid", "conkey")} AS columns,
         ${columnNames("confrelid", "confkey")} AS "parentColumns", confdeltype IN ('c', 'n', 'd') AS cascades
       FROM pg_constraint own WHERE contype = 'f' AND confrelid IN (TABLE tree)
         AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = own.conparentid AND confrelid IN (TABLE tree))
       ORDER BY conname`,
    );
  }

  async rowRules(table: TableName): Promise<RowRules> {
    const oid = oidOf(table);
    const checks = await this.#records<Check>(
      `SELECT conname AS name, ${columnNames("conrelid", "conkey")} AS columns, pg_get_expr(conbin, conrelid) AS condition
       FROM pg_constraint WHERE contype = 'c' AND conrelid = ${oid} ORDER BY conname`,
    );
    // A default that calls a function may differ for each row.
    const defaults = await this.#records<RowRules["defaults"][number]>(
      `SELECT attname AS column, format('CAST(%s AS %s)', coalesce(given, 'NULL'), format_type(atttypid, atttypmod)) AS value
       FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum,
         pg_get_expr(adbin, adrelid) AS given
       WHERE attrelid = ${oid} AND attnum > 0 AND attidentity = '' AND typtype <> 'd'
         AND (given IS NULL OR attgenerated <> '' OR strpos(given, '(') = 0) ORDER BY attnum`,
    );
    return {
      checks: [...(await this.#domainChecks(oid)), ...checks],
      uniqueKeys: await this.#uniqueKeys(oid),
      defaults,
    };
  }

  async maySwallowDeletes(table: TableName): Promise<boolean> {
    // The bits stand for: each row, before, delete.
    const rows = await this.#session.query(
      `${tree(oidOf(table))} SELECT 1 FROM pg_trigger WHERE tgrelid IN (TABLE tree) AND tgtype & 11 = 11
       UNION ALL SELECT 1 FROM pg_rewrite WHERE ev_class IN (TABLE tree) AND ev_type = '4' AND is_instead`,
    );
    return rows.length > 0;
  }

  beforeSifting(work: string): string[] {
    return [`ANALYZE ${work}`];
  }

  moveRows({ from, into, columns, labels, condition, groups }: RowMove): string[] {
    const rank = groups ? `row_number() OVER (PARTITION BY ${groups.keys} ORDER BY _fl_place)` : "0";
    return [
      `WITH _fl_moved AS (DELETE FROM ${from} WHERE ${condition} RETURNING *, ctid AS _fl_place)
       INSERT INTO ${into} SELECT ${columns}, ${labels}, ${rank} FROM _fl_moved ORDER BY _fl_place`,
    ];
  }

  /** Work tables have the domains' base types. */
  #domainChecks(oid: string): Promise<Check[]> {
    return this.#records(
      `WITH RECURSIVE chain (name, type) AS (
         SELECT attname, atttypid FROM pg_attribute WHERE attrelid = ${oid} AND attnum > 0
         UNION ALL SELECT name, typbasetype FROM chain JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
       SELECT conname::text AS name, ARRAY[chain.name] AS columns,
         format('(SELECT %s FROM (SELECT %I AS value) AS _fl_domain)', pg_get_expr(conbin, 0), chain.name) AS condition
       FROM chain JOIN pg_constraint ON contypid = type AND contype = 'c'
       UNION ALL SELECT 'NOT NULL of ' || typname, ARRAY[name], format('%I IS NOT NULL', name)
       FROM chain JOIN pg_type t ON t.oid = type WHERE typnotnull ORDER BY 1, 2`,
    );
  }

  async #uniqueKeys(oid: string): Promise<UniqueKey[]> {
    const keys = await this.#records<UniqueKey & { nullsAreEqual: boolean | null }>(
      `SELECT relname AS name, ${columnNames("indrelid", "(indkey::int2[])[0:indnkeyatts - 1]")} AS columns,
         ARRAY(SELECT pg_get_indexdef(indexrelid, place, false) FROM generate_series(1, indnkeyatts) AS place) AS expressions,
         pg_get_expr(indpred, indrelid) AS where, to_jsonb(i) -> 'indnullsnotdistinct' AS "nullsAreEqual",
         indisvalid AND indpred IS NULL AND indexprs IS NULL AS plain
       FROM pg_index i JOIN pg_class c ON c.oid = indexrelid
       WHERE indrelid = ${oid} AND indisunique AND indisready ORDER BY indisprimary DESC, relname`,
    );
    return keys.map(({ nullsAreEqual, ...key }) =>
      nullsAreEqual ? { ...key, expressions: [`CAST(ROW(${key.expressions.join(", ")}) AS text)`] } : key,
    );
  }

  async #records<T>(sql: string): Promise<T[]> {
    const rows = await this.#session.query(`SELECT to_json(found) FROM (${sql}) AS found`);
    return rows.map(([json]) => JSON.parse(json!) as T);
  }
}
