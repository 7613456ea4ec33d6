// An array in PostgreSQL's text form, such as {{1,2},{3,NULL}} or [0:1]={"a b",c}.
import type { LogicalType } from "../contracts/schema.ts";

/** An item's text, NULL, or the items of a further dimension. */
export type ArrayItem = string | null | ArrayItem[];

export const MOST_DIMENSIONS = 6;

export function delimiterOf(items: LogicalType): string {
  return (items.kind === "native" && items.delimiter) || ",";
}

/** Reads what the server prints. Undefined for an array whose first index is not 1. */
export function parseArray(text: string, delimiter: string): ArrayItem[] | undefined {
  if (!text.startsWith("{")) return undefined;
  let at = 0;
  const item = (depth: number): ArrayItem => {
    const start = at;
    if (text[at] === "{" && depth < MOST_DIMENSIONS) {
      const items: ArrayItem[] = [];
      for (at++; at < text.length && text[at] !== "}"; at += text[at] === delimiter ? 1 : 0)
        items.push(item(depth + 1));
      at++;
      return items;
    }
    if (text[at] === '"') {
      at = endOfQuoted(text, start);
      return text.slice(start + 1, at - 1).replace(/\\(.)/gs, "$1");
    }
    while (at < text.length && text[at] !== delimiter && text[at] !== "}") at++;
    const bare = text.slice(start, at);
    return bare === "NULL" ? null : bare;
  };
  return item(0) as ArrayItem[];
}

/** Quotes as the server does. */
export function printArray(item: ArrayItem, delimiter: string): string {
  if (item === null) return "NULL";
  if (Array.isArray(item)) return `{${item.map((each) => printArray(each, delimiter)).join(delimiter)}}`;
  const needsQuotes = /^$|^null$|["\\{} \t\n\r\v\f]/i.test(item) || item.includes(delimiter);
  return needsQuotes ? `"${item.replace(/["\\]/g, "\\$&")}"` : item;
}

/** The place after the double quote that closes the one at `opening`. A backslash escapes, here as in JSON. */
export function endOfQuoted(text: string, opening: number): number {
  let at = opening + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}
