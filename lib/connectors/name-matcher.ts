import picomatch from "picomatch";
import { regexOf } from "../job/name-patterns.ts";

export interface Name {
  schema?: string;
  name: string;
}

export function isPattern(text: string): boolean {
  return /[*?]/.test(text) || regexOf(text) !== undefined || picomatch.scan(text).isGlob;
}

/** A pattern is tried on the name, and on `SCHEMA.NAME` where it has a dot. In a regex, that is `\.`. */
export function matcher(pattern: string): (table: Name) => boolean {
  const regex = regexOf(pattern);
  const matches = regex
    ? (text: string): boolean => regex.test(text)
    : picomatch(pattern, { bash: true, dot: true, nonegate: true });
  const seesSchemas = pattern.includes(regex ? "\\." : ".");
  return ({ schema, name }) =>
    name === pattern || matches(name) || (seesSchemas && schema !== undefined && matches(`${schema}.${name}`));
}

/** A list with only exclusions starts from everything. */
export function partsOf(patterns: string[]): { inclusions: string[]; isExcluded: (table: Name) => boolean } {
  const exclusions = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => matcher(pattern.slice(1)));
  const inclusions = patterns.filter((pattern) => !pattern.startsWith("!"));
  return {
    inclusions: inclusions.length > 0 ? inclusions : ["*"],
    isExcluded: (table) => exclusions.some((matches) => matches(table)),
  };
}
