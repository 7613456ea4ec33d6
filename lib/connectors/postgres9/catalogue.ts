import { FerrylineError } from "../../contracts/errors.ts";
import { syntax } from "../postgres/syntax.ts";
import type { Relation, TableName } from "../sql/dialect.ts";
import { qualified } from "../sql/names.ts";
import type { ConstraintSql } from "../sql/plain/constraints.ts";
import { byTable, findFolded, pathOf, type Found } from "../sql/plain/relations.ts";
import type { WantedName } from "../sql/plain/session.ts";
import { columnOf } from "./types.ts";
import type { OldWire } from "./wire.ts";

const GUESSED_ROW_BYTES = 100;
export const TABLES = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace";
/** An index or a key has at most 32 columns. */
const PLACES = "generate_series(0, 31) AS places (place)";
const UNIQUE_COLUMNS = `${TABLES} JOIN pg_index i ON i.indrelid = c.oid JOIN pg_class x ON x.oid = i.indexrelid
  CROSS JOIN ${PLACES} JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = i.indkey[place]`;
const IS_UNIQUE = "i.indisunique AND i.indisvalid AND i.indexprs IS NULL";

export function oidOf(table: TableName): string {
  return `CAST(${syntax.text(qualified(syntax, table))} AS regclass)`;
}

export function readRelations(wire: OldWire, wanted: WantedName[]): Promise<(Relation | undefined)[]> {
  // A cast to text, since as a name a long one would be cut short and match.
  const among = (column: string, values: string[]): string =>
    `CAST(${column} AS text) IN (${values.map((value) => syntax.text(value)).join(", ")})`;
  return findFolded(wire, wanted, async (schemas, names) => {
    const about = `${among("n.nspname", schemas)} AND ${among("c.relname", names)}`;
    const tables = await wire.query(
      `SELECT n.nspname, c.relname, c.relkind, c.reltuples, CASE WHEN c.relkind = 'r' THEN pg_table_size(c.oid) END,
         EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent = c.oid)
       FROM ${TABLES} WHERE ${about} AND c.relkind IN ('r', 'v', 'm', 'f')`,
    );
    if (tables.length === 0) return [];
    const columns = byTable(
      await wire.query(
        `SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull, pg_get_expr(d.adbin, d.adrelid)
         FROM ${TABLES} JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
         LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum WHERE ${about} ORDER BY a.attnum`,
      ),
    );
    const keys = byTable(
      await wire.query(
        `SELECT n.nspname, c.relname, x.relname, CASE WHEN i.indisprimary THEN 1 ELSE 0 END, a.attname FROM ${UNIQUE_COLUMNS}
         WHERE ${about} AND ${IS_UNIQUE} AND i.indpred IS NULL ORDER BY x.relname, place`,
      ),
    );
    return tables.map(([schema, name, kind, tuples, bytes, hasHeirs]): Found => {
      const table = { schema: schema!, name: name! };
      if (hasHeirs === "t") {
        const problem = `Other tables inherit from ${name}, which the ${wire.variant.title} connector cannot tell apart from it.`;
        throw new FerrylineError("refused", `${problem} Read it with source.query.`);
      }
      const rows = Number(tuples) > 0 ? Number(tuples) : Number(bytes) / GUESSED_ROW_BYTES;
      return {
        ...table,
        columns: (columns.get(pathOf(table)) ?? []).map(([column, declaration, required, given]) => ({
          ...columnOf(wire, column!, declaration!, required !== "t"),
          generated: false,
          hasDefault: given !== null,
          counts: given?.startsWith("nextval(") ?? false,
        })),
        keys: keys.get(pathOf(table)) ?? [],
        size: bytes ? { rows, bytes: Number(bytes), exact: false } : undefined,
        unwritable: kind === "r" ? undefined : "is a view or a foreign table. Load a table.",
      };
    });
  });
}

export const constraintSql: ConstraintSql = {
  links: (side, table) =>
    `SELECT n.nspname, c.relname, k.conname, a.attname, pn.nspname, p.relname, pa.attname,
       CASE WHEN k.confdeltype IN ('c', 'n', 'd') THEN 1 ELSE 0 END
     FROM ${TABLES} JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'f' CROSS JOIN ${PLACES}
     JOIN pg_class p ON p.oid = k.confrelid JOIN pg_namespace pn ON pn.oid = p.relnamespace
     JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.conkey[place + 1]
     JOIN pg_attribute pa ON pa.attrelid = p.oid AND pa.attnum = k.confkey[place + 1]
     WHERE ${side === "child" ? "c" : "p"}.oid = ${oidOf(table)} ORDER BY k.oid, place`,
  uniqueKeys: (table) =>
    `SELECT x.relname, a.attname, pg_get_expr(i.indpred, i.indrelid) FROM ${UNIQUE_COLUMNS}
     WHERE c.oid = ${oidOf(table)} AND ${IS_UNIQUE} ORDER BY i.indisprimary DESC, x.relname, place`,
  checks: (table) =>
    `SELECT conname, pg_get_expr(conbin, conrelid), a.attname FROM pg_constraint
     LEFT JOIN pg_attribute a ON a.attrelid = conrelid AND conkey = ARRAY[a.attnum]
     WHERE contype = 'c' AND conrelid = ${oidOf(table)} ORDER BY conname`,
  moveAtOnce: ({ from, into, columns, labels, condition }) =>
    `WITH fl__moved AS (DELETE FROM ${from} WHERE ${condition} RETURNING *) INSERT INTO ${into} SELECT ${columns}, ${labels}, 0 FROM fl__moved`,
};
