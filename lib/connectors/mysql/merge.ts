import { NEW, OLD, type Merging } from "../sql/merging.ts";

/** By default a sort sees only the first 1,024 bytes of a value, and a key may be longer. */
const WHOLE_KEYS = "SET max_sort_length = 8192";

function exact(expression: string): string {
  return `CAST(${expression} AS BINARY)`;
}

export const mysqlMerging: Merging = {
  // REPLACE would delete, and ON DUPLICATE KEY would update whichever row any unique index finds.
  update: (table, from, match, assignments) =>
    `UPDATE ${from} AS ${NEW} STRAIGHT_JOIN ${table} AS ${OLD} ON ${match} ` +
    `SET ${assignments.map(([column, value]) => `${OLD}.${column} = ${value}`).join(", ")}`,
  // This longer form is planned like a query.
  deleteStaged: (work, condition) => `DELETE ${work} FROM ${work} WHERE ${condition}`,
  exact,
  fingerprint: (columns) =>
    `SHA2(CONCAT_WS(',', ${columns.map((column) => `COALESCE(SHA2(${exact(column)}, 256), '')`).join(", ")}), 256)`,
  beforeGrouping: () => [WHOLE_KEYS],
  beforeMerging: [],
  scratch: {
    create: (staging) => [staging.replace("TABLE", "TEMPORARY TABLE"), WHOLE_KEYS],
    empty: (name) => `DELETE FROM ${name}`,
    drop: (name) => `DROP TEMPORARY TABLE ${name}`,
  },
  // Gap locks would have slices deadlock with one another.
  direct: { before: ["SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"], within: [] },
};
