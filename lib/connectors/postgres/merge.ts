import type { TableName } from "../sql/dialect.ts";
import { NEW, OLD, type ColumnTraits, type Merging } from "../sql/merging.ts";
import { oidOf } from "./constraints.ts";
import type { PostgresSession } from "./session.ts";

const FIRST_VERSION_WITH_MERGE = 150000;
const JOIN_MEMORY = "64MB";
const SLICE_SETTING = "ferryline.slice";

export function postgresMerging(session: PostgresSession): Merging {
  return {
    async traits(table: TableName): Promise<ColumnTraits[]> {
      const rows = await session.query(
        `SELECT attname, attidentity = 'a',
           (SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation c
            WHERE c.oid = attcollation AND collname <> 'default')
         FROM pg_attribute WHERE attrelid = ${oidOf(table)} AND attnum > 0 AND NOT attisdropped`,
      );
      return rows.map(([name, fixed, collation]) => ({ name: name!, fixed: fixed === "t", collation }));
    },
    // ON CONFLICT would fire insert triggers, use up sequences and test defaults for rows that it then only updates.
    update: (table, from, match, assignments) =>
      `UPDATE ${table} AS ${OLD} SET ${assignments.map((pair) => pair.join(" = ")).join(", ")} FROM ${from} AS ${NEW} WHERE ${match}`,
    standard: {
      allows: async (table) =>
        session.connection.version >= FIRST_VERSION_WITH_MERGE &&
        (await session.query(`SELECT 1 FROM pg_rewrite WHERE ev_class = ${oidOf(table)}`)).length === 0,
      overriding: "OVERRIDING SYSTEM VALUE",
    },
    deleteStaged: (work, condition) => `DELETE FROM ${work} WHERE ${condition}`,
    exact: (expression) => `CAST(${expression} AS text) COLLATE "C"`,
    fingerprint: (columns) => `CAST(ROW(${columns.join(", ")}) AS text) COLLATE "C"`,
    beforeGrouping: (work, columns) => ["SET LOCAL default_statistics_target = 10", `ANALYZE ${work} (${columns})`],
    // With the default of 4 MB, the joins write every staged row to disk again.
    beforeMerging: [
      `SELECT set_config('work_mem', '${JOIN_MEMORY}', true) WHERE pg_size_bytes(current_setting('work_mem')) < pg_size_bytes('${JOIN_MEMORY}')`,
    ],
    // Defaults leave rows that pass straight through untouched. A session's numbers rise, however many it caches.
    numbering: {
      slice: `bigint DEFAULT current_setting('${SLICE_SETTING}')::bigint`,
      row: "bigint GENERATED ALWAYS AS IDENTITY (CACHE 100000)",
      begin: (slice) => `SET LOCAL ${SLICE_SETTING} = ${slice}`,
    },
    scratch: {
      schema: "pg_temp",
      // A hash or merge join would read the whole table for each few rows.
      create: (staging) => [
        staging.replace("UNLOGGED", "TEMPORARY"),
        "SET LOCAL enable_hashjoin = off",
        "SET LOCAL enable_mergejoin = off",
      ],
      empty: (name) => `TRUNCATE ${name}`,
      drop: (name) => `DROP TABLE ${name}`,
    },
    direct: { before: [], within: ["SET CONSTRAINTS ALL IMMEDIATE"] },
  };
}
