// Types, sequences, collations and routines that tables depend on, with the statements that make them elsewhere.
import type { NativeObject } from "../../../contracts/structure.ts";
import type { Session } from "../../sql/dialect.ts";
import { syntax } from "../syntax.ts";
import { FIRST_USER_OID, needsOf, records } from "./facts.ts";
import { MAY_READ, SEQUENCE_OPTIONS } from "./sequences.ts";

/** See `NativeObject.shape`. `t` is a row of `pg_type`. */
export const TYPE_SHAPE = `t.typtype::text || CASE t.typtype
  WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod)
  WHEN 'r' THEN (SELECT format_type(rngsubtype, NULL) FROM pg_range WHERE rngtypid = t.oid)
  WHEN 'c' THEN (SELECT coalesce(string_agg(format_type(atttypid, atttypmod), ', ' ORDER BY attnum), '') FROM pg_attribute
    WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped)
  ELSE '' END`;

const collate = (oid: string): string =>
  `CASE WHEN ${oid} NOT IN (0, 100) THEN ' COLLATE ' || ${oid}::regcollation ELSE '' END`;

/** What follows the type's name in its `CREATE`. A table's row type, and a type written in C, have none. */
const TYPE_DEFINITION = `CASE t.typtype
  WHEN 'e' THEN format('AS ENUM (%s)',
    (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
  WHEN 'd' THEN 'AS ' || format_type(t.typbasetype, t.typtypmod) || ${collate("t.typcollation")}
    || CASE WHEN t.typnotnull THEN ' NOT NULL' ELSE '' END
  WHEN 'c' THEN (SELECT format('AS (%s)', (SELECT string_agg(
      quote_ident(attname) || ' ' || format_type(atttypid, atttypmod) || ${collate("attcollation")}, ', ' ORDER BY attnum)
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped))
    FROM pg_class c WHERE c.oid = t.typrelid AND relkind = 'c')
  WHEN 'r' THEN (SELECT format('AS RANGE (%s)', concat_ws(', ', 'SUBTYPE = ' || format_type(rngsubtype, NULL),
      'COLLATION = ' || nullif(rngcollation, 0)::regcollation,
      CASE WHEN rngsubdiff::oid BETWEEN 1 AND ${FIRST_USER_OID} THEN 'SUBTYPE_DIFF = ' || rngsubdiff END,
      'MULTIRANGE_TYPE_NAME = ' || format_type((to_jsonb(r) ->> 'rngmultitypid')::oid, NULL)))
    FROM pg_range r WHERE rngtypid = t.oid AND rngcanonical = 0)
  END`;

/** A domain's default and checks are apart, since it can do without them. */
const TYPE_NEEDS = `ARRAY(SELECT DISTINCT refclassid::regclass || ':' || refobjid FROM pg_depend
  WHERE (classid = 'pg_type'::regclass AND objid = t.oid OR classid = 'pg_class'::regclass AND objid = t.typrelid)
    AND refclassid IN ('pg_type'::regclass, 'pg_collation'::regclass) AND refobjid >= ${FIRST_USER_OID} AND refobjid <> t.oid)`;

const DOMAIN_EXTRAS = `ARRAY(SELECT to_json(extra) FROM (
  SELECT 'default' AS name, 'SET DEFAULT ' || pg_get_expr(t.typdefaultbin, 0) AS sql, ${needsOf("pg_type", "t.oid")} AS needs
  WHERE t.typdefaultbin IS NOT NULL
  UNION ALL SELECT conname::text, CASE WHEN convalidated THEN format('ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(k.oid)) END,
    ${needsOf("pg_constraint", "k.oid", "t.oid")}
  FROM pg_constraint k WHERE contypid = t.oid AND contype = 'c') AS extra)`;

interface ObjectFacts {
  key: string;
  kind: string;
  name: string;
  schema: string | null;
  extension: string | null;
  type: {
    definition: string | null;
    isDomain: boolean;
    isDerived: boolean;
    shape: string;
    needs: string[];
    extras: { name: string; sql: string | null; needs: string[] }[];
  } | null;
  sequence: { definition: string; mayRead: boolean } | null;
  collation: Record<string, string | boolean | null> | null;
}

/** These objects, and all that they need in turn. */
export async function readObjects(session: Session, keys: string[]): Promise<Map<string, NativeObject>> {
  const objects = new Map<string, NativeObject>();
  const asked = new Set<string>();
  for (let wanted = new Set(keys); wanted.size > 0;) {
    for (const key of wanted) asked.add(key);
    const found: NativeObject[] = [];
    for (const facts of await objectFacts(session, [...wanted])) {
      found.push(facts.sequence && !facts.extension ? await sequenceOf(session, facts) : objectOf(facts));
      objects.set(facts.key, found.at(-1)!);
    }
    const needs = found.flatMap(({ needs, extras = [] }) => [...needs, ...extras.flatMap((each) => each.needs)]);
    wanted = new Set(needs.filter((key) => !asked.has(key)));
  }
  return objects;
}

function objectFacts(session: Session, keys: string[]): Promise<ObjectFacts[]> {
  const when = (catalogue: string): string => `catalogue = '${catalogue}'::regclass`;
  return records(
    session,
    `SELECT key, found.type AS kind, identity AS name,
       coalesce((SELECT nspname FROM pg_namespace WHERE quote_ident(nspname) = found.schema),
         (SELECT nspname FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace WHERE ${when("pg_extension")} AND e.oid = id)) AS schema,
       (SELECT 'pg_extension:' || refobjid FROM pg_depend WHERE classid = catalogue AND objid = id AND deptype = 'e') AS extension,
       (SELECT json_build_object('definition', ${TYPE_DEFINITION}, 'isDomain', typtype = 'd', 'shape', ${TYPE_SHAPE},
           'isDerived', typtype = 'm' OR EXISTS (SELECT FROM pg_type WHERE oid = t.typelem AND typarray = t.oid),
           'needs', ${TYPE_NEEDS}, 'extras', ${DOMAIN_EXTRAS})
         FROM pg_type t WHERE ${when("pg_type")} AND t.oid = id) AS type,
       (SELECT json_build_object('definition', 'AS ' || seqtypid::regtype || ' ' || ${SEQUENCE_OPTIONS}, 'mayRead', ${MAY_READ})
         FROM pg_sequence WHERE ${when("pg_class")} AND seqrelid = id) AS sequence,
       (SELECT to_json(c) FROM pg_collation c WHERE ${when("pg_collation")} AND c.oid = id AND id >= ${FIRST_USER_OID}) AS collation
     FROM (SELECT key, split_part(key, ':', 1)::regclass AS catalogue, split_part(key, ':', 2)::oid AS id
           FROM unnest(ARRAY[${keys.map((key) => syntax.text(key)).join(", ")}]) AS key) AS wanted,
       pg_identify_object(catalogue, id, 0) AS found`,
  );
}

/** A default may do anything with its numbers, so it starts where the source's is. */
async function sequenceOf(session: Session, { kind, name, schema, sequence }: ObjectFacts): Promise<NativeObject> {
  const [row] = sequence!.mayRead ? await session.query(`SELECT last_value, is_called::text FROM ${name}`) : [];
  const position = {
    name: "position",
    sql: row && `SELECT setval(${syntax.text(name)}, ${row.join(", ")})`,
    needs: [],
  };
  const create = [`CREATE SEQUENCE ${name} ${sequence!.definition}`];
  return { kind, name, schema: schema!, needs: [], create, extras: [position] };
}

function objectOf({ kind, name, schema, extension, type, collation }: ObjectFacts): NativeObject {
  const object = { kind, name, schema: schema ?? undefined, needs: [] };
  if (kind === "extension") {
    return { ...object, create: [`CREATE EXTENSION ${name} SCHEMA ${syntax.name(schema!)} CASCADE`] };
  }
  if (extension) return { ...object, needs: [extension], create: [] };
  if (collation) return { ...object, create: [`CREATE COLLATION ${name} (${collationOptions(collation)})`] };
  if (!type) return object;
  const { definition, isDomain, isDerived, shape, needs, extras } = type;
  if (isDerived) return { ...object, needs, create: [] };
  return {
    ...object,
    needs,
    shape,
    create: definition === null ? undefined : [`CREATE ${isDomain ? "DOMAIN" : "TYPE"} ${name} ${definition}`],
    extras: extras.map((each) => ({
      ...each,
      sql: each.sql === null ? undefined : `ALTER DOMAIN ${name} ${each.sql}`,
    })),
  };
}

/** The catalogue's columns have changed their names from version to version. */
function collationOptions(row: NonNullable<ObjectFacts["collation"]>): string {
  const text = (value: unknown): string => syntax.text(String(value));
  if (row.collprovider === "c") return `LC_COLLATE = ${text(row.collcollate)}, LC_CTYPE = ${text(row.collctype)}`;
  const locale = text(row.colllocale ?? row.colliculocale ?? row.collcollate);
  const rules = row.collicurules ? `, RULES = ${text(row.collicurules)}` : "";
  return `PROVIDER = ${row.collprovider === "i" ? "icu" : "builtin"}, LOCALE = ${locale}, DETERMINISTIC = ${row.collisdeterministic}${rules}`;
}
