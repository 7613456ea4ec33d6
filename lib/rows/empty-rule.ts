// For columns that store an empty value as NULL.
import type { LogicalType } from "../contracts/schema.ts";
import type { Misfit, Rule } from "./rule.ts";

const EMPTY: Misfit = {
  problem: "is empty, which the column would store as NULL; set lossy.emptyToNull to accept that",
};

/** How an empty value is spelt, where the source may give one and the target cannot keep it. */
export function unkeptEmpty(from: LogicalType, to: LogicalType): string | undefined {
  const isNeverEmpty = (type: LogicalType): boolean => "neverEmpty" in type && type.neverEmpty === true;
  if (!isNeverEmpty(to) || isNeverEmpty(from)) return undefined;
  if (to.kind === "binary") return "\\x";
  return ["text", "enum", "bits", "native"].includes(from.kind) ? "" : undefined;
}

export function refusingEmpty(from: LogicalType, to: LogicalType, rule: Rule | undefined): Rule | undefined {
  const empty = unkeptEmpty(from, to);
  if (empty === undefined) return rule;
  return {
    passes: (bytes, start, end) => end - start > empty.length && (!rule || rule.passes?.(bytes, start, end) === true),
    convert(text) {
      const result = rule?.convert(text) ?? text;
      return result === empty ? EMPTY : result;
    },
  };
}

export function isEmptyMisfit(result: unknown): boolean {
  return result === EMPTY;
}
