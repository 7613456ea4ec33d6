// Reads the job's JSON Schema, and values that may be anything, since they can be typed as YAML.
import type { Schema } from "../../cli/console/protocol.ts";

export type Options = Record<string, unknown>;
export type Shape = "text" | "list" | "options" | "pairs";

export function isOptions(value: unknown): value is Options {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asOptions(value: unknown): Options {
  return isOptions(value) ? value : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : value === undefined ? "" : JSON.stringify(value);
}

/** Undefined takes an option away. */
export function withOptions(options: unknown, changes: Options): Options {
  return Object.fromEntries(
    Object.entries({ ...asOptions(options), ...changes }).filter(([, value]) => value !== undefined),
  );
}

export function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

export function formsOf(schema: Schema): Schema[] {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];
}

export function propertiesOf(schema: Schema | undefined): Record<string, Schema> {
  return (schema?.properties ?? {}) as Record<string, Schema>;
}

/** The values that a form names one by one. */
export function choicesOf(form: Schema): unknown[] {
  if (form.type === "null") return [null];
  return form.enum ?? (form.const !== undefined ? [form.const] : form.type === "boolean" ? [true, false] : []);
}

/** Undefined for a form that has only choices. */
export function shapeOf(form: Schema): Shape | undefined {
  if (choicesOf(form).length > 0) return undefined;
  if (form.type === "array") return "list";
  if (form.type === "object") return form.properties ? "options" : "pairs";
  return "text";
}

export function takesAnything(schema: Schema): boolean {
  return formsOf(schema).every((form) => form.type === undefined && choicesOf(form).length === 0);
}

export function fits(value: unknown, shape: Shape): boolean {
  if (shape === "text") return typeof value !== "object";
  return shape === "list" ? Array.isArray(value) : isOptions(value);
}

/** Text stays text wherever it may, so that 007 keeps its zeros. */
export function valueOfText(text: string, schema: Schema): string | number {
  const types = formsOf(schema)
    .filter((form) => shapeOf(form) === "text")
    .map(({ type }) => type);
  const isNumber = types.includes("string")
    ? types.length > 1 && /^(0|-?[1-9]\d{0,14})$/.test(text)
    : /^-?\d+(\.\d+)?$/.test(text);
  return isNumber ? Number(text) : text;
}

const INITIALS = /\b(url|csv|json|orc|tls|sql|kms|md5|id|ca|ttl|iam)\b/g;

/** `splitBy` becomes "Split by". */
export function titleOf(name: string): string {
  const words = name
    .replace(/(?<=[a-z\d])[A-Z]/g, " $&")
    .toLowerCase()
    .replace(INITIALS, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}
