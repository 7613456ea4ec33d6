// The options of stores that keep each row under a key, as named fields of bytes.
import * as z from "zod/mini";
import { anyText, choice, defaulted, flag, mustBe, noExpansion, optional, plainText } from "../options.ts";

/** How a value is stored. The last six are the big-endian bytes of Java's types. */
export const CODINGS = ["text", "binary", "boolean", "short", "int", "long", "float", "double"] as const;
export type Coding = (typeof CODINGS)[number];

export interface KeyedLayout {
  keySeparator: string;
  types: [column: string, coding: Coding][];
}

export interface KeyedReading extends KeyedLayout {
  /** The columns that the key's parts go into. */
  key: string[];
  columns?: string[];
}

export interface KeyedWriting extends KeyedLayout {
  keyFields?: boolean;
}

export const TAKEN_BY_SOURCES = ["table", "tables", "consistency"];
export const TAKEN_BY_DESTINATIONS = ["table", "rename", "clear", "requireEmpty", "allowEmpty", "onConflict", "key"];

const SOME_NAMES = "a list of one or more different names";

export const names = z.array(plainText, mustBe(SOME_NAMES)).check(
  z.minLength(1),
  z.refine((list) => new Set(list).size === list.length, `must be ${SOME_NAMES}.`),
);

export const separator = anyText.check(z.minLength(1, "must not be empty."), noExpansion);

export const layoutOptions = {
  keySeparator: defaulted(separator, ":", "What stands between the parts of a key."),
  types: defaulted(
    z.record(z.string(), choice(CODINGS), mustBe(`column names, each with one of ${CODINGS.join(", ")}`)),
    {},
    "By column, how values are stored where that is not as UTF-8 text: `binary`, or the big-endian bytes of a `boolean`, `short`, `int`, `long`, `float` or `double`.",
  ),
};

export const keyFields = optional(flag, "Whether the key's columns are also stored among the row's values.");

export function layoutOf(options: { keySeparator: string; types: Record<string, Coding> }): KeyedLayout {
  return { keySeparator: options.keySeparator, types: Object.entries(options.types) };
}
