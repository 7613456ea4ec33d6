import type { LogicalType } from "../contracts/schema.ts";
import { delimiterOf, parseArray, type ArrayItem } from "./array-text.ts";

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/**
 * Turns the text of an array of `items` into JSON, and loses nothing. Numbers keep their digits, and are strings only
 * when they are not finite or `keepsNumber` says no. An array that a JSON array could not tell from another, such as one
 * whose first index is not 1, becomes one JSON string of its own text.
 */
export function arrayToJson(
  items: LogicalType,
  keepsNumber: (number: string) => boolean = () => true,
): (text: string) => string {
  const delimiter = delimiterOf(items);
  const isNumber = items.kind === "integer" || items.kind === "decimal" || items.kind === "float";
  const spell = (item: ArrayItem): string => {
    if (item === null) return "null";
    if (Array.isArray(item)) return `[${item.map(spell).join(",")}]`;
    if (items.kind === "boolean") return String(item === "t");
    const isBare = items.kind === "json" || (isNumber && JSON_NUMBER.test(item) && keepsNumber(item));
    return isBare ? item : JSON.stringify(item);
  };
  // Among documents, a further dimension would pass for a document, and JSON's null for SQL's.
  const isAmbiguous = (item: ArrayItem): boolean => Array.isArray(item) || item?.trim() === "null";
  return (text) => {
    const array = parseArray(text, delimiter);
    return !array || (items.kind === "json" && array.some(isAmbiguous)) ? JSON.stringify(text) : spell(array);
  };
}
