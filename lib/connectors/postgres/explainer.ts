import type { Explainer, Need } from "../sql/dialect.ts";
import { qualified } from "../sql/names.ts";
import { syntax } from "./syntax.ts";
import { FAMILY } from "./types.ts";

export const explainer: Explainer = {
  async may(session, need) {
    const [row] = await session.query(`SELECT current_setting('transaction_read_only') = 'off' AND ${privilege(need)}`);
    return row![0] === "t";
  },

  limits({ native, type }, to) {
    if (native?.family === FAMILY) return [];
    const isServersMoment = native && ["date", "timestamp", "instant"].includes(type.kind);
    if (isServersMoment && to.type.kind !== "text") {
      const takesZero = to.losses?.includes("zeroDatesToNull") && to.nullable;
      return [takesZero ? "dates that are only partly zero" : "dates whose year, month or day is zero"];
    }
    if (to.losses?.includes("stripNul")) return [];
    // Not for every column of a file, where it would bury the others, and where NUL is a sign of a wrong encoding.
    return native && type.kind === "text" ? ["text that holds a NUL character"] : [];
  },
};

function privilege(need: Need): string {
  const table = syntax.text(qualified(syntax, need.table));
  switch (need.to) {
    case "stage":
      return `coalesce(has_schema_privilege(to_regnamespace(${syntax.text(syntax.name(need.table.schema))}), 'CREATE'),
        has_database_privilege(current_database(), 'CREATE'))`;
    case "insert":
    case "update": {
      const columns = need.columns.map((name) => `has_column_privilege(${table}, ${syntax.text(name)}, '${need.to}')`);
      return [`has_any_column_privilege(${table}, '${need.to}')`, ...columns].join(" AND ");
    }
    case "delete":
      return `has_table_privilege(${table}, 'DELETE')`;
    case "alter":
      return `pg_has_role((SELECT relowner FROM pg_class WHERE oid = ${table}::regclass), 'USAGE')`;
  }
}
