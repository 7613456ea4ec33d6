import type { Explainer } from "../sql/dialect.ts";
import { syntax } from "./syntax.ts";
import { FAMILY } from "./types.ts";

export const explainer: Explainer = {
  /** A grant on another's table may come by way of roles and of ANY, so there only a write tells. */
  async may(session, { to, table }) {
    const [row] = await session.query(
      `SELECT CASE WHEN USER = ${syntax.text(table.schema)} THEN 1 ELSE 0 END,
         (SELECT count(*) FROM session_privs WHERE privilege IN ('CREATE TABLE', 'CREATE ANY TABLE')),
         (SELECT count(*) FROM all_objects WHERE owner = 'SYS' AND object_name = 'DBMS_LOCK' AND object_type = 'PACKAGE')
       FROM dual`,
    );
    const [isOwn, mayCreate, mayLock] = row!.map((count) => count !== "0");
    return to === "stage" && !(mayCreate && mayLock) ? false : isOwn || undefined;
  },

  limits(from, to) {
    const { declaration } = to.native!;
    const { type } = to;
    if (from.native?.family === FAMILY && from.native.declaration === declaration) return [];
    if (type.kind === "text" && declaration.includes("BYTE")) return [`text longer than ${type.maxChars} bytes`];
    if (type.kind === "timestamp" || type.kind === "instant")
      return ["infinity, zero dates, years before 1 or after 9999, and 1582-10-05 to 1582-10-14"];
    if (type.kind === "integer") return [`numbers with more digits than ${declaration} has`];
    if (type.kind !== "decimal" || from.type.kind === "integer") return [];
    return [
      type.precision === undefined ? `NaN, infinity, and more digits than ${declaration} keeps` : "NaN and infinity",
    ];
  },
};
