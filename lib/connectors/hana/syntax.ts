import type { Syntax } from "../sql/dialect.ts";
import { compareInTurn, isNotTrueByCase, USUAL_IDIOMS, type Idioms } from "../sql/idioms.ts";
import { validBound } from "../sql/plain/value-reader.ts";
import { FLAT_COMMENT, quotedBy, STANDARD_NAME, STANDARD_STRING, standardText as text } from "../sql/quoting.ts";

const TYPED_LITERALS: Record<string, string> = { date: "DATE", time: "TIME", timestamp: "TIMESTAMP" };

export const idioms: Idioms = {
  ...USUAL_IDIOMS,
  // The driver reads a floating decimal such as 100 as 100e+2, and older servers send only 34 of 38 digits.
  spelt: ({ type }, expression) => (type.kind === "decimal" ? `TO_NVARCHAR(${expression})` : expression),
  remainder: (dividend, divisor) => `MOD(${dividend}, ${divisor})`,
  isNotTrue: isNotTrueByCase,
  nestsRecursion: false,
  hasTimeZone: false,
};

export const syntax: Syntax = {
  name: (name) => `"${name.replaceAll('"', '""')}"`,
  text,
  literal({ kind }, value) {
    if (kind === "integer" || kind === "decimal") return value;
    if (kind === "binary") return `X'${value.slice(2)}'`;
    return kind in TYPED_LITERALS ? `${TYPED_LITERALS[kind]} ${text(value)}` : `N${text(validBound(value))}`;
  },
  isNull: (expression) => `${expression} IS NULL`,
  compare: compareInTurn,
  setTimeZone() {
    throw new Error("A session of SAP HANA has no time zone.");
  },
  quotedAt: quotedBy(/--[^\n]*/, FLAT_COMMENT, STANDARD_STRING, STANDARD_NAME),
  backslashEscapes: (opening) => (opening.startsWith("'") ? false : undefined),
  idioms,
};
