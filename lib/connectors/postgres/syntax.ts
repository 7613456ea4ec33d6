import type { Syntax } from "../sql/dialect.ts";
import { nestedComment, quotedBy, STANDARD_NAME } from "../sql/quoting.ts";

const LINE_COMMENT = /--[^\n\r]*/;
// Every character outside ASCII counts as a letter.
const ESCAPE_STRING = /(?<![\w$\x80-\uffff])[eE]'(?:[^'\\]|\\[^]|'')*'?/;
const STRING = /(?:(?<![\w$\x80-\uffff])[uU]&)?'(?:[^']|'')*'?/;
const DOLLAR_STRING = /(?<![\w$\x80-\uffff])(\$(?!\d)[\w\x80-\uffff]*\$)[^]*?(?:\1|$)/;
const quoted = quotedBy(LINE_COMMENT, ESCAPE_STRING, STRING, DOLLAR_STRING, STANDARD_NAME);

function text(value: string): string {
  const doubled = value.replaceAll("'", "''");
  return value.includes("\\") ? `E'${doubled.replaceAll("\\", "\\\\")}'` : `'${doubled}'`;
}

export const syntax: Syntax = {
  name: (name) => `"${name.replaceAll('"', '""')}"`,
  text,
  literal: (_, value) => text(value),
  isNull: (expression) => `${expression} IS NULL`,
  compare: (columns, operator, literals) => `(${columns.join(", ")}) ${operator} (${literals.join(", ")})`,
  setTimeZone: (zone) => `SET TIME ZONE ${text(zone)}`,
  quotedAt: (sql, at) => (sql.startsWith("/*", at) ? nestedComment(sql.slice(at)) : quoted(sql, at)),
  backslashEscapes: (opening) => (opening.startsWith("'") ? false : /^e'/i.test(opening) || undefined),
};
