import type { Syntax } from "../sql/dialect.ts";
import { compareInTurn, isNotTrueByCase, USUAL_IDIOMS, whereClause, type Idioms } from "../sql/idioms.ts";
import { nestedComment, quotedBy, STANDARD_NAME, STANDARD_STRING } from "../sql/quoting.ts";
import type { TemplateSyntax } from "../sql/template.ts";

const quoted = quotedBy(/--[^\n]*/, STANDARD_STRING, STANDARD_NAME, /\[(?:[^\]]|\]\])*\]?/);

/** The server drops a backslash and the line break after it, so those are given twice. */
function inString(value: string): string {
  return value.replaceAll("'", "''").replace(/\\(\r?\n)/g, "\\\\$1$1");
}

function text(value: string): string {
  return `N'${inString(value)}'`;
}

export const idioms: Idioms = {
  ...USUAL_IDIOMS,
  few: ({ list, from, where, rows, skip }) =>
    skip
      ? `SELECT ${list} FROM ${from}${whereClause(where)} ORDER BY ${skip.order} OFFSET ${skip.rows} ROWS FETCH NEXT ${rows} ROWS ONLY`
      : `SELECT TOP (${rows}) ${list} FROM ${from}${whereClause(where)}`,
  // The driver would make a float of it. Money, too, has all its places as a decimal.
  spelt: ({ type }, expression) =>
    type.kind === "decimal"
      ? `CAST(CAST(${expression} AS decimal(${type.precision},${type.scale})) AS nvarchar(41))`
      : expression,
  countAll: "count_big(*)",
  isNotTrue: isNotTrueByCase,
  nestsRecursion: false,
  hasTimeZone: false,
  begin: "BEGIN TRANSACTION",
  commit: "IF @@TRANCOUNT > 0 COMMIT TRANSACTION",
  rollback: "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION",
  // Where an error has ended the whole transaction, `undo` fails, and so nothing more is written outside it.
  savepoint: { set: "SAVE TRANSACTION chunk", undo: "ROLLBACK TRANSACTION chunk" },
  types: { name: "nvarchar(80)", bigint: "bigint", text: "nvarchar(max)" },
};

export const syntax: Syntax & TemplateSyntax = {
  name: (name) => `[${name.replaceAll("]", "]]")}]`,
  text,
  inString,
  literal({ kind }, value) {
    if (kind === "integer" || kind === "decimal") return value;
    if (kind === "binary") return `0x${value.slice(2)}`;
    // Only this form means the same in every language. As a string it takes the column's type, and its rounding.
    if (kind === "timestamp") return text(value.replace(" ", "T"));
    return text(kind === "instant" ? `${value.replace(" ", "T")}:00` : value);
  },
  isNull: (expression) => `${expression} IS NULL`,
  compare: compareInTurn,
  setTimeZone() {
    throw new Error("A session of SQL Server has no time zone.");
  },
  quotedAt: (sql, at) => (sql.startsWith("/*", at) ? nestedComment(sql.slice(at)) : quoted(sql, at)),
  backslashEscapes: (opening) => (opening.startsWith("'") ? false : undefined),
  idioms,
};
