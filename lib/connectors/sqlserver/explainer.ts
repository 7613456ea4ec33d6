import type { Column } from "../../contracts/schema.ts";
import type { Explainer } from "../sql/dialect.ts";
import { qualified } from "../sql/names.ts";
import { syntax } from "./syntax.ts";
import { FAMILY, partsOf } from "./types.ts";

const RANGES: Record<string, string> = {
  datetime: "years before 1753, and milliseconds that do not end in 0, 3 or 7",
  smalldatetime: "seconds, and dates outside 1900-01-01 to 2079-06-06",
  money: "amounts beyond 922,337,203,685,477.5807",
  smallmoney: "amounts beyond 214,748.3647",
  time: "24:00:00",
};

export const explainer: Explainer = {
  async may(session, { to, table }) {
    const has = (name: string, kind: string, permission: string): string =>
      `HAS_PERMS_BY_NAME(${name}, '${kind}', '${permission}')`;
    const onSchema = ["ALTER", "SELECT", "INSERT", "UPDATE", "DELETE"].map((permission) =>
      has(syntax.text(syntax.name(table.schema)), "SCHEMA", permission),
    );
    const tests =
      to === "stage"
        ? [has("QUOTENAME(DB_NAME())", "DATABASE", "CREATE TABLE"), ...onSchema]
        : [has(syntax.text(qualified(syntax, table)), "OBJECT", to.toUpperCase())];
    const [row] = await session.query(`SELECT SCHEMA_ID(${syntax.text(table.schema)}), ${tests.join(", ")}`);
    const [schema, ...answers] = row!;
    if (answers.every((answer) => answer === "1")) return true;
    // The schema may be yet to come, and a grant on single columns does not show here.
    return schema === null || to === "update" || answers.includes(null) ? undefined : false;
  },

  limits(from: Column, to: Column) {
    const { declaration, collation } = to.native!;
    const { base, size } = partsOf(declaration);
    const isOwn = from.native?.family === FAMILY;
    if (isOwn && from.native?.declaration === declaration && from.native.collation === collation) return [];
    if (/^(var)?char$/.test(base)) return [`text that ${collation} cannot spell${size ? ` in ${size} bytes` : ""}`];
    if (/^n(var)?char$/.test(base)) {
      const given = from.type.kind === "text" ? (from.type.maxChars ?? Infinity) : 0;
      return size && 2 * given > size ? [`text longer than ${size} UTF-16 units`] : [];
    }
    const isMoment = ["date", "timestamp", "instant"].includes(to.type.kind);
    const isNumber = ["float", "decimal"].includes(to.type.kind) && !["integer", "boolean"].includes(from.type.kind);
    return [
      ...(Object.hasOwn(RANGES, base) ? [RANGES[base]!] : []),
      ...(isMoment && !isOwn ? ["infinity, zero dates, and years before 1 or after 9999"] : []),
      ...(isNumber && !isOwn ? ["NaN and infinity"] : []),
    ];
  },
};
