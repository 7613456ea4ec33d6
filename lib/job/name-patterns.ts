import type { Expander } from "./expander.ts";
import { invalid } from "./mistakes.ts";

const REGEX = /^!?\/(.+)\/(i?)$/s;

/** For a pattern written as `/…/` or `/…/i`. It must match a whole name. */
export function regexOf(pattern: string): RegExp | undefined {
  const [, source, flags] = REGEX.exec(pattern) ?? [];
  return source === undefined ? undefined : new RegExp(`^(?:${new RegExp(source).source})$`, flags);
}

/** Names, wildcards and regular expressions. A variable can neither make one of those nor be part of a regex. */
export async function resolveNamePatterns(key: string, templates: string[], expand: Expander): Promise<string[]> {
  const patterns = await expand.patterns(key, templates);
  for (const [index, pattern] of patterns.entries()) {
    if (REGEX.test(pattern) && pattern !== templates[index]) {
      throw invalid(key, "cannot hold a variable or macro in a regular expression. Use a wildcard.");
    }
    try {
      regexOf(pattern);
    } catch (error) {
      throw invalid(key, `has a mistake: ${(error as Error).message}.`);
    }
  }
  return patterns;
}
