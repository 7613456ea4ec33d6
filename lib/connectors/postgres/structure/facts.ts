// The catalogue's rows for many tables at once. Parts that a table's flags rule out cost no planning.
import type { Session, TableName } from "../../sql/dialect.ts";
import { qualified } from "../../sql/names.ts";
import { json, tree } from "../catalogue.ts";
import { syntax } from "../syntax.ts";

/** Objects below this come with the server. */
export const FIRST_USER_OID = 16384;

/** With nothing else on the search path, the server prints every user's name with its schema. */
export function records<T>(session: Session, sql: string): Promise<T[]> {
  return json<T>(session, `SET LOCAL search_path = pg_catalog; SELECT to_json(found) FROM (${sql}) AS found`);
}

/** Keys of the objects that this one depends on, other than its table. */
export function needsOf(catalogue: string, oid: string, table = "0"): string {
  return `ARRAY(SELECT refclassid::regclass || ':' || refobjid FROM pg_depend
    WHERE classid = '${catalogue}'::regclass AND objid = ${oid} AND deptype = 'n' AND refobjid >= ${FIRST_USER_OID}
      AND refobjid <> ${table} AND refclassid <> 'pg_namespace'::regclass)`;
}

function commentOn(catalogue: string, oid: string, part = "0"): string {
  return `(SELECT description FROM pg_description WHERE objoid = ${oid} AND classoid = '${catalogue}'::regclass AND objsubid = ${part})`;
}

function list(sql: string): string {
  return `ARRAY(SELECT to_json(item) FROM (${sql}) AS item)`;
}

export interface ColumnFacts {
  name: string;
  identity: string;
  generated: string;
  given: string | null;
  needs: string[];
  type: string;
  declaration: string | null;
  collation: string | null;
  comment: string | null;
}

export interface TableFacts {
  place: number;
  oid: string;
  comment: string | null;
  hasGrants: boolean;
  hasMore: boolean;
  columns: ColumnFacts[];
  constraints: {
    name: string;
    type: string;
    sql: string;
    index: string;
    parent: string;
    needs: string[];
    comment: string | null;
  }[];
  indexes: { oid: string; name: string; primary: boolean; sql: string; needs: string[]; comment: string | null }[];
}

export function tableFacts(session: Session, tables: (TableName | undefined)[]): Promise<TableFacts[]> {
  const paths = tables.map((table) => (table ? syntax.text(qualified(syntax, table)) : "NULL"));
  return records(
    session,
    `SELECT place - 1 AS place, c.oid, ${commentOn("pg_class", "c.oid")} AS comment, relacl IS NOT NULL AS "hasGrants",
       relhastriggers OR relhasrules OR relrowsecurity OR relhassubclass OR relkind = 'p'
         OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid) AS "hasMore",
       ${list(`SELECT attname AS name, attidentity AS identity, attgenerated AS generated,
           pg_get_expr(adbin, adrelid) AS given, ${needsOf("pg_attrdef", "d.oid", "c.oid")} AS needs, atttypid AS type,
           CASE WHEN atttypid >= ${FIRST_USER_OID} THEN format_type(atttypid, atttypmod) END AS declaration,
           nullif(attcollation, (SELECT typcollation FROM pg_type WHERE oid = atttypid)) AS collation,
           ${commentOn("pg_class", "c.oid", "attnum")} AS comment
         FROM pg_attribute LEFT JOIN pg_attrdef d ON adrelid = c.oid AND adnum = attnum
         WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped`)} AS columns,
       ${list(`SELECT conname AS name, contype AS type, pg_get_constraintdef(k.oid) AS sql, conindid AS index, confrelid AS parent,
           ${needsOf("pg_constraint", "k.oid", "c.oid")} AS needs, ${commentOn("pg_constraint", "k.oid")} AS comment
         FROM pg_constraint k WHERE conrelid = c.oid AND contype IN ('p', 'u', 'x', 'c', 'f')
           AND (conparentid = 0 OR c.relispartition) ORDER BY conname`)} AS constraints,
       ${list(`SELECT indexrelid AS oid, (SELECT relname FROM pg_class WHERE oid = indexrelid) AS name, indisprimary AS primary,
           pg_get_indexdef(indexrelid) AS sql, ${needsOf("pg_class", "indexrelid", "c.oid")} AS needs,
           ${commentOn("pg_class", "indexrelid")} AS comment
         FROM pg_index WHERE indrelid = c.oid AND indisvalid ORDER BY indexrelid`)} AS indexes
     FROM unnest(ARRAY[${paths.join(", ")}]::text[]) WITH ORDINALITY AS wanted (path, place),
       LATERAL (SELECT * FROM pg_class WHERE oid = to_regclass(path) LIMIT 1) AS c`,
  );
}

export interface MoreFacts {
  oid: string;
  partitionKey: string | null;
  parents: string[];
  hasHeirs: boolean;
  /** Parents come first. */
  partitions: { oid: string; parent: string; name: string; kind: string; bounds: string; key: string | null }[];
  leftOut: { what: string; name: string }[];
}

export function moreFacts(session: Session, oids: string[]): Promise<MoreFacts[]> {
  const parts = `SELECT relid FROM pg_partition_tree(c.oid) WHERE level > 0`;
  return records(
    session,
    `SELECT c.oid, pg_get_partkeydef(c.oid) AS "partitionKey",
       ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid AND NOT c.relispartition ORDER BY inhseqno) AS parents,
       relkind = 'r' AND (${tree("c.oid")} SELECT count(*) > 1 FROM tree) AS "hasHeirs",
       ${list(`SELECT p.oid, parentrelid::oid AS parent, relname AS name, relkind AS kind,
           pg_get_expr(relpartbound, p.oid) AS bounds, pg_get_partkeydef(p.oid) AS key
         FROM pg_partition_tree(c.oid) JOIN pg_class p ON p.oid = relid WHERE level > 0 ORDER BY level, relname`)} AS partitions,
       ${list(`SELECT 'triggers' AS what, tgname::text AS name FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal
         UNION ALL SELECT 'rules', rulename FROM pg_rewrite WHERE ev_class = c.oid AND rulename <> '_RETURN'
         UNION ALL SELECT 'row security policies', polname FROM pg_policy WHERE polrelid = c.oid
         UNION ALL SELECT 'row security', '' WHERE c.relrowsecurity
         UNION ALL SELECT 'indexes of single partitions', relname FROM pg_index JOIN pg_class ON oid = indexrelid
           WHERE c.relkind = 'p' AND indrelid IN (${parts}) AND NOT relispartition
         UNION ALL SELECT 'constraints of single partitions', conname FROM pg_constraint
           WHERE c.relkind = 'p' AND conrelid IN (${parts}) AND contype IN ('c', 'f') AND coninhcount = 0`)} AS "leftOut"
     FROM pg_class c WHERE c.oid IN (${oids.join()})`,
  );
}

/** What users have made in the database besides tables. */
export function otherObjects(session: Session): Promise<{ what: string; name: string }[]> {
  const isOwn = (catalogue: string): string =>
    `o.oid >= ${FIRST_USER_OID} AND NOT EXISTS (SELECT FROM pg_depend
       WHERE classid = '${catalogue}'::regclass AND objid = o.oid AND deptype IN ('e', 'i', 'a'))`;
  return records(
    session,
    `SELECT CASE relkind WHEN 'v' THEN 'views' WHEN 'm' THEN 'materialized views' WHEN 'f' THEN 'foreign tables'
         ELSE 'sequences that no column uses' END AS what, regexp_replace(o.oid::regclass::text, '^public\\.', '') AS name
     FROM pg_class o WHERE relkind IN ('v', 'm', 'f', 'S') AND relpersistence <> 't' AND ${isOwn("pg_class")}
       AND (relkind <> 'S' OR NOT EXISTS (SELECT FROM pg_depend
         WHERE refclassid = 'pg_class'::regclass AND refobjid = o.oid AND classid = 'pg_attrdef'::regclass))
     UNION ALL SELECT 'routines', regexp_replace(o.oid::regproc::text, '^public\\.', '') FROM pg_proc o WHERE ${isOwn("pg_proc")}
     ORDER BY 1, 2`,
  );
}
