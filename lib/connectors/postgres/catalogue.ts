import type { Column } from "../../contracts/schema.ts";
import type { Relation, RelationColumn, Session, TableName } from "../sql/dialect.ts";
import { qualified } from "../sql/names.ts";
import { syntax } from "./syntax.ts";
import { FAMILY, logicalType } from "./types.ts";

const FIRST_VERSION_WITH_PAGE_RANGES = 140000;
/** Below this, reading in key order would jump about the table. */
const WELL_ORDERED = 0.9;
const GUESSED_ROW_BYTES = 100;

interface TypeFacts {
  declaration: string;
  builtIn: boolean;
  labels: string[] | null;
  /** Made of other types, any of which may round. */
  compound: boolean;
  /** Money, under a locale that prints it as C does. */
  dollars: boolean;
  /** What stands between the items of an array. */
  delimiter: string;
}

/**
 * A subquery for the facts of a type, looking through domains. `builtIn` types have the same binary form on every
 * server, which those that name catalogue objects do not.
 */
function typeFacts(oid: string, modifier: string): string {
  return `(WITH RECURSIVE chain (oid, modifier, depth) AS (
      SELECT ${oid}::oid, ${modifier}::int, 0
      UNION ALL SELECT t.typbasetype, t.typtypmod, depth + 1 FROM chain JOIN pg_type t USING (oid) WHERE t.typtype = 'd')
    SELECT json_build_object(
      'declaration', format_type(t.oid, chain.modifier),
      'builtIn', t.oid < 10000 AND t.typsend <> 0 AND t.typtype <> 'p' AND t.typname !~ '^_?(reg|pg_|aclitem)',
      'compound', t.oid >= 16384 AND (t.typtype IN ('c', 'r', 'm')
        OR EXISTS (SELECT FROM pg_type e WHERE e.oid = t.typelem AND e.typtype IN ('c', 'd', 'r', 'm'))),
      'dollars', t.oid = 'money'::regtype AND 1234.5::money::text = '$1,234.50',
      'delimiter', t.typdelim::text,
      'labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
    FROM chain JOIN pg_type t USING (oid) ORDER BY depth DESC LIMIT 1)`;
}

function column(name: string, nullable: boolean, facts: TypeFacts): Column {
  const { declaration, builtIn, labels, compound, dollars, delimiter } = facts;
  const type = labels ? ({ kind: "enum", labels } as const) : logicalType(declaration);
  if (compound && type.kind === "native") type.rounds = true;
  if (dollars && type.kind === "native") Object.assign(type, { dollars, rounds: false });
  if (delimiter !== "," && type.kind === "native" && type.items?.kind === "native") type.items.delimiter = delimiter;
  return { name, type, nullable, native: { family: FAMILY, declaration, builtIn } };
}

export async function json<T>(session: Session, sql: string): Promise<T[]> {
  return (await session.query(sql)).map(([text]) => JSON.parse(text!) as T);
}

export async function columnsOfFields(
  session: Session,
  fields: { name: string; dataTypeID: number; dataTypeModifier: number }[],
): Promise<Column[]> {
  if (fields.length === 0) return [];
  const values = fields.map((field, place) => `(${place}, ${field.dataTypeID}, ${field.dataTypeModifier})`);
  const facts = await json<TypeFacts>(
    session,
    `SELECT ${typeFacts("f.type", "f.modifier")} FROM (VALUES ${values.join(", ")}) AS f (place, type, modifier) ORDER BY place`,
  );
  return fields.map(({ name }, place) => column(name, true, facts[place]!));
}

/** A type of the user's own, such as an enum, as this database has it. */
export async function columnOfType(session: Session, source: Column): Promise<Column | undefined> {
  const { declaration } = source.native!;
  const [facts] = await json<TypeFacts>(
    session,
    `SELECT ${typeFacts("found", "(-1)")} FROM to_regtype(${syntax.text(declaration)}) AS found WHERE found IS NOT NULL`,
  );
  const bare = (text: string): string => text.replace(/\(.*\)/, "");
  return facts && bare(facts.declaration) === bare(declaration)
    ? column(source.name, source.nullable, { ...facts, declaration })
    : undefined;
}

/** A CTE `tree` of a table and all that inherit from it or partition it. */
export function tree(oid: string): string {
  return `WITH RECURSIVE tree (oid) AS (SELECT ${oid}::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)`;
}

interface RelationFacts extends TableName {
  place: number;
  kind: string;
  address: string;
  heirs: TableName[] | null;
  columns: (Omit<RelationColumn, "type" | "native"> & { type: TypeFacts })[] | null;
  keys: { columns: string[]; primary: boolean; plain: boolean; correlation: number | null }[] | null;
  size: { bytes: number; heapBytes: number; pages: number; density: number | null; foreign: boolean };
}

export async function readRelations(
  session: Session,
  version: number,
  names: { schema?: string; name: string }[],
): Promise<(Relation | undefined)[]> {
  if (names.length === 0) return [];
  const wanted = names.map(({ schema, name }, place) => {
    const path = schema === undefined ? syntax.name(name) : qualified(syntax, { schema, name });
    return `(${place}, ${syntax.text(path)}, ${syntax.text(name)})`;
  });
  const found = await json<RelationFacts>(
    session,
    `SELECT json_build_object(
       'place', wanted.place, 'schema', n.nspname, 'name', c.relname, 'kind', c.relkind,
       'address', concat_ws(':', 'postgres', extract(epoch FROM pg_postmaster_start_time()), current_database(), c.oid),
       'heirs', (SELECT json_agg(json_build_object('schema', hn.nspname, 'name', h.relname))
         FROM pg_inherits JOIN pg_class h ON h.oid = inhrelid JOIN pg_namespace hn ON hn.oid = h.relnamespace
         WHERE c.relkind = 'r' AND inhparent = c.oid),
       'columns', (SELECT json_agg(json_build_object(
           'name', a.attname, 'nullable', NOT a.attnotnull, 'generated', a.attgenerated <> '',
           'hasDefault', a.atthasdef OR a.attidentity <> '' OR (SELECT typdefault IS NOT NULL FROM pg_type WHERE oid = a.atttypid),
           'counts', a.attidentity <> '' OR a.atthasdef AND (SELECT pg_get_expr(adbin, adrelid) LIKE 'nextval(%'
             FROM pg_attrdef WHERE adrelid = c.oid AND adnum = a.attnum),
           'type', ${typeFacts("a.atttypid", "a.atttypmod")}) ORDER BY a.attnum)
         FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped),
       'keys', (SELECT json_agg(key ORDER BY "primary" DESC, cardinality(columns)) FROM (
           SELECT i.indisprimary AS "primary", array_agg(a.attname ORDER BY k.place) AS columns,
             bool_and(a.attnotnull AND a.attcollation = i.indcollation[k.place::int - 1]) AS plain,
             (SELECT max(abs(correlation)) FROM pg_stats WHERE schemaname = n.nspname AND tablename = c.relname
                AND attname = (SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = i.indkey[0])) AS correlation
           FROM pg_index i, unnest(i.indkey::int2[]) WITH ORDINALITY AS k (number, place), pg_attribute a
           WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
             AND k.place <= i.indnkeyatts AND a.attrelid = c.oid AND a.attnum = k.number
           GROUP BY i.indexrelid, i.indisprimary, i.indkey) AS key),
       'size', (${tree("c.oid")} SELECT json_build_object(
           'bytes', sum(pg_relation_size(t.oid) + coalesce(pg_relation_size(nullif(t.reltoastrelid, 0)), 0)),
           'heapBytes', sum(pg_relation_size(t.oid)),
           'pages', max(pg_relation_size(t.oid)) / current_setting('block_size')::int,
           'density', sum(t.reltuples::float8) FILTER (WHERE t.relpages > 0 AND t.reltuples > 0)
             / sum(t.relpages::float8) FILTER (WHERE t.relpages > 0 AND t.reltuples > 0) / current_setting('block_size')::int,
           'foreign', bool_or(t.relkind = 'f'))
         FROM tree JOIN pg_class t USING (oid)))
     FROM (VALUES ${wanted.join(", ")}) AS wanted (place, path, name),
       -- The limit keeps this a look-up for each name, rather than a join that reads every relation.
       LATERAL (SELECT oid, relname, relkind, relnamespace FROM pg_class WHERE oid = to_regclass(wanted.path) LIMIT 1) AS c
       JOIN pg_namespace n ON n.oid = c.relnamespace
     WHERE c.relname::text = wanted.name AND c.relkind IN ('r', 'p', 'v', 'm', 'f')`,
  );
  const relations = new Map(found.map((facts) => [facts.place, relationOf(facts, version)]));
  return names.map((_, place) => relations.get(place));
}

function relationOf(facts: RelationFacts, version: number): Relation {
  const { schema, name, address, kind, heirs, size } = facts;
  const ownKey = facts.keys?.find((key) => key.primary)?.columns ?? [];
  // A parent's keys say nothing of its heirs' rows.
  const splitKey = heirs ? undefined : facts.keys?.find((key) => key.plain);
  const stored = kind !== "v" && !size.foreign;
  const rows = size.heapBytes * (size.density ?? 1 / GUESSED_ROW_BYTES);
  return {
    schema,
    name,
    address,
    heirs: heirs ? { tables: heirs, ownKey } : undefined,
    columns: (facts.columns ?? []).map(({ name, nullable, type, ...rest }) => ({
      ...column(name, nullable, type),
      ...rest,
    })),
    key: heirs ? [] : ownKey,
    splitKey: splitKey?.columns ?? [],
    size: stored ? { rows, bytes: size.bytes, exact: true } : undefined,
    pages:
      stored && version >= FIRST_VERSION_WITH_PAGE_RANGES
        ? { count: size.pages, preferred: kind !== "p" && (splitKey?.correlation ?? 1) < WELL_ORDERED }
        : undefined,
    unwritable: stored && kind !== "m" ? undefined : "is a view or has foreign parts. Load a table.",
  };
}

export async function readTables(session: Session): Promise<TableName[]> {
  const rows = await session.query(
    `SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
     WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
       AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
     ORDER BY 1, 2`,
  );
  return rows.map(([schema, name]) => ({ schema: schema!, name: name! }));
}
