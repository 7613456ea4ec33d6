// What jobs say to MongoDB and to Elasticsearch alike.
import * as z from "zod/mini";
import type { Expander } from "../expander.ts";
import { invalid } from "../mistakes.ts";
import { mustBe } from "../options.ts";

export type JsonObject = Record<string, unknown>;

export const READ_OPTIONS = ["table", "tables"];
export const LOAD_OPTIONS = ["table", "rename", "create", "clear", "requireEmpty", "allowEmpty", "onConflict", "key"];

export function jsonObject(example: string): z.ZodMiniRecord<z.ZodMiniString<string>, z.ZodMiniUnknown> {
  return z.record(z.string(), z.unknown(), mustBe(`an object, such as ${example}`));
}

export async function expandText(
  key: string,
  template: string,
  expand: Expander,
  escape = (value: string): string => value,
): Promise<string> {
  return (await expand.sql(key, template))
    .map((part) => (typeof part === "string" ? part : escape(part.value)))
    .join("");
}

/** Answers what a string stands for, given the names that lead to it, or undefined where it is plain text. */
export type SpecialText = (path: string[], template: string) => Promise<unknown> | undefined;

/** Fills in variables and macros. They work only inside strings, so none can add a condition. */
export async function expandQuery(
  key: string,
  query: JsonObject,
  expand: Expander,
  special: SpecialText,
): Promise<JsonObject> {
  const expanded = async (value: unknown, path: string[]): Promise<unknown> => {
    if (typeof value === "string") return special(path, value) ?? expandText(key, value, expand);
    if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
      throw invalid(key, "has a whole number too large for a job file to hold exactly. Write it as a string.");
    }
    if (Array.isArray(value)) return Promise.all(value.map((item) => expanded(item, path)));
    if (typeof value !== "object" || value === null) return value;
    const members = Object.entries(value).map(async ([name, member]) => [
      name,
      await expanded(member, [...path, name]),
    ]);
    return Object.fromEntries((await Promise.all(members)) as [string, unknown][]);
  };
  return (await expanded(query, [])) as JsonObject;
}
