import { scanAnyDialect } from "./scan-any.ts";
import { scanPattern } from "./scan-pattern.ts";
import { scan, type Scan } from "./scan.ts";

/** How a file marks its fields and records. */
export interface Dialect {
  delimiter: string;
  /** Empty where nothing is quoted. */
  quote: string;
  escape?: string;
  /** Absent: LF, CRLF or CR. */
  lineSeparator?: string;
  /** Which spaces round a field are not part of it. */
  trim?: "before" | "both";
  /** Takes the place of the delimiter. */
  pattern?: RegExp;
}

/** See `scan`. */
export type Scanner = (chunks: Buffer[], isLast: boolean) => Scan;

export function isStandard({ delimiter, quote, escape, lineSeparator, trim, pattern }: Dialect): boolean {
  return (
    Buffer.byteLength(delimiter) === 1 && quote === '"' && (escape ?? lineSeparator ?? trim ?? pattern) === undefined
  );
}

export function scannerFor(dialect: Dialect, columnCount: number): Scanner {
  if (dialect.pattern) return (chunks, isLast) => scanPattern(chunks, dialect, columnCount, isLast);
  if (!isStandard(dialect)) return (chunks, isLast) => scanAnyDialect(chunks, dialect, columnCount, isLast);
  const shape = { delimiter: dialect.delimiter.charCodeAt(0), columnCount };
  return (chunks, isLast) => scan(chunks, shape, isLast);
}
