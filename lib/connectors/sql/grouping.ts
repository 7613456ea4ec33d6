import type { TextRow } from "./dialect.ts";

/** Rows by their first value, which they lose. */
export function byFirst(rows: TextRow[]): Map<string, TextRow[]> {
  const groups = new Map<string, TextRow[]>();
  for (const [key, ...rest] of rows) {
    if (!groups.has(key!)) groups.set(key!, []);
    groups.get(key!)!.push(rest);
  }
  return groups;
}
