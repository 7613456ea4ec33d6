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
    checkRegex(key, pattern);
  }
  return patterns;
}

/** The same for files and folders, where a variable or macro in a regex stands for its own text. */
export async function resolveFilePatterns(key: string, templates: string[], expand: Expander): Promise<string[]> {
  const patterns: string[] = [];
  for (const template of templates) {
    const pattern = REGEX.test(template)
      ? await expand.regex(key, template)
      : (await resolveNamePatterns(key, [template], expand))[0]!;
    checkRegex(key, pattern);
    if (pattern === "!") throw invalid(key, "has a ! with nothing after it. Add what it leaves out.");
    patterns.push(pattern);
  }
  return patterns;
}

function checkRegex(key: string, pattern: string): void {
  try {
    regexOf(pattern);
  } catch (error) {
    throw invalid(key, `has a mistake: ${(error as Error).message}.`);
  }
}
