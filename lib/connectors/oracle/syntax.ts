import { FerrylineError } from "../../contracts/errors.ts";
import type { LogicalType } from "../../contracts/schema.ts";
import type { Syntax } from "../sql/dialect.ts";
import { compareInTurn, isNotTrueByCase, USUAL_IDIOMS, whereClause, type Idioms } from "../sql/idioms.ts";
import { validBound } from "../sql/plain/value-reader.ts";
import { FLAT_COMMENT, quotedBy, STANDARD_STRING, standardText as text } from "../sql/quoting.ts";

/** As in q'[it's]' and q'!it's!'. */
const OWN_QUOTES = /(?<![\w$#])[nN]?[qQ]'(?:\[[^]*?\]'|\{[^]*?\}'|\([^]*?\)'|<[^]*?>'|([^[{(<])[^]*?\1'|[^]*)/;
const SECONDS = "'SYYYY-MM-DD HH24:MI:SS'";
const FRACTIONS = "'SYYYY-MM-DD HH24:MI:SS.FF9'";

/** A DATE has no fraction, and comparing it with a TIMESTAMP would not use its index. */
function isDate(type: LogicalType): boolean {
  return type.kind === "timestamp" && type.precision === 0;
}

/** The time that an expression gives as text, in the form of `spelt`. */
export function timeFrom(type: LogicalType, expression: string): string {
  if (isDate(type)) return `TO_DATE(${expression}, ${SECONDS})`;
  const timestamp = `TO_TIMESTAMP(${expression}, ${FRACTIONS})`;
  return type.kind === "instant" ? `FROM_TZ(${timestamp}, '+00:00')` : timestamp;
}

export const idioms: Idioms = {
  ...USUAL_IDIOMS,
  // FETCH cannot go with a LONG column.
  few: ({ list, from, where, rows, skip }) =>
    skip
      ? `SELECT ${list} FROM ${from}${whereClause(where)} ORDER BY ${skip.order} OFFSET ${skip.rows} ROWS FETCH NEXT ${rows} ROWS ONLY`
      : `SELECT ${list} FROM ${from} WHERE ${where === undefined ? "" : `(${where}) AND `}ROWNUM <= ${rows}`,
  // The driver would give a JavaScript date: milliseconds, in this process's zone.
  spelt({ type }, expression) {
    if (type.kind === "instant") return `TO_CHAR(SYS_EXTRACT_UTC(${expression}), ${FRACTIONS})`;
    return type.kind === "timestamp" ? `TO_CHAR(${expression}, ${isDate(type) ? SECONDS : FRACTIONS})` : expression;
  },
  remainder: (dividend, divisor) => `MOD(${dividend}, ${divisor})`,
  isNotTrue: isNotTrueByCase,
  nestsRecursion: false,
  begin: "SET TRANSACTION READ WRITE",
  savepoint: { ...USUAL_IDIOMS.savepoint, release: undefined },
  types: { name: "VARCHAR2(80)", bigint: "NUMBER(19,0)", text: "VARCHAR2(4000)" },
};

export const syntax: Syntax = {
  name(name) {
    if (!/["\0]/.test(name)) return `"${name}"`;
    throw new FerrylineError(
      "refused",
      `Oracle cannot have the name ${name}, which has a double quote or NUL. Rename it.`,
    );
  },
  text,
  literal(type, value) {
    if (type.kind === "integer" || type.kind === "decimal") return value;
    if (type.kind === "binary") return `HEXTORAW('${value.slice(2)}')`;
    return type.kind === "timestamp" || type.kind === "instant"
      ? timeFrom(type, text(value.trim()))
      : text(validBound(value));
  },
  isNull: (expression) => `${expression} IS NULL`,
  compare: compareInTurn,
  setTimeZone: (zone) => `ALTER SESSION SET TIME_ZONE = ${text(zone)}`,
  quotedAt: quotedBy(OWN_QUOTES, /--[^\n]*/, FLAT_COMMENT, STANDARD_STRING, /"[^"]*"?/),
  backslashEscapes: (opening) => (opening.startsWith("'") ? false : undefined),
  idioms,
};
