import type { Syntax } from "../sql/dialect.ts";
import { compareInTurn } from "../sql/idioms.ts";
import { quotedBy } from "../sql/quoting.ts";

/** Two minus signs begin one only before an ASCII space or control. NUL stands for a variable. */
const COMMENT = /(?:--(?![\0!-~\x80-\uffff])|#)[^\n]*|\/\*[^]*?(?:\*\/|$)/;
const STRING = /'(?:[^'\\]|\\[^]|'')*'?/;
/** A string or a name, as the server's mode has it. */
const DOUBLE_QUOTED = /"(?:[^"\\]|\\[^]|"")*"?/;
const NAME = /`(?:[^`]|``)*`?/;

function text(value: string): string {
  return `'${value.replaceAll("\\", "\\\\").replaceAll("'", "''").replaceAll("\0", "\\0")}'`;
}

/** A server knows named zones only if its zone tables are loaded, but always knows offsets. */
export function zoneLiteral(zone: string): string {
  return text(zone === "UTC" ? "+00:00" : zone);
}

export const syntax: Syntax = {
  name: (name) => `\`${name.replaceAll("`", "``")}\``,
  text,
  literal({ kind }, value) {
    // A number in quotes may be compared as a double.
    if (kind === "integer" || kind === "decimal") return value;
    return kind === "binary" ? `X'${value.slice(2)}'` : text(value);
  },
  // IS NULL also matches a zero date.
  isNull: (expression) => `${expression} <=> NULL`,
  compare: compareInTurn,
  setTimeZone: (zone) => `SET time_zone = ${zoneLiteral(zone)}`,
  quotedAt: quotedBy(COMMENT, STRING, DOUBLE_QUOTED, NAME),
  backslashEscapes: (opening) => opening.startsWith("'") || undefined,
};
