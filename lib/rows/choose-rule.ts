import type { LogicalType } from "../contracts/schema.ts";
import { fromArrayRule, intoArrayRule, printedArrayRule } from "./array-rules.ts";
import { binaryRule, bitsRule, booleanRule, fromBooleans, uuidRule } from "./bit-rules.ts";
import { elementRule, MICROSECONDS_RULE } from "./element-rule.ts";
import { refusingEmpty } from "./empty-rule.ts";
import { jsonRule } from "./json-rule.ts";
import { dollarsRule, fromDollars } from "./money-rules.ts";
import { decimalRule, floatRule, integerRule, yearRule } from "./number-rules.ts";
import type { Rule } from "./rule.ts";
import { enumRule, textRule } from "./text-rules.ts";
import { clockRule, momentRule } from "./time-rules.ts";
import { MICROSECONDS, type TypeOf } from "./types.ts";

export type RuleChooser = (from: LogicalType, to: LogicalType, timeZone: string) => Promise<Rule | undefined>;

const TEXT: LogicalType = { kind: "text" };

/**
 * For a pair that `refusal` allows. Undefined when the target holds every value of the source as it is written.
 * `forParts` chooses the rule for an array's items and a range's bounds.
 */
export async function chooseRule(
  from: LogicalType,
  to: LogicalType,
  timeZone: string,
  forParts: RuleChooser = chooseRule,
): Promise<Rule | undefined> {
  const readingDigits = (rule: Rule | undefined): Rule | undefined => {
    if (from.kind === "boolean") return fromBooleans(rule);
    return from.kind === "native" && from.dollars ? fromDollars(rule) : rule;
  };
  switch (to.kind) {
    case "boolean":
      return booleanRule(from);
    case "integer":
      return readingDigits(integerRule(from, to));
    case "decimal":
      return readingDigits(decimalRule(from, to));
    case "float":
      return readingDigits(floatRule(from, to));
    case "bits":
      return readingDigits(bitsRule(from, to));
    case "year":
      return yearRule(from);
    case "text":
      return refusingEmpty(from, to, textRule(from, to));
    case "enum":
      return enumRule(from, to);
    case "binary":
      return refusingEmpty(from, to, binaryRule(from, to));
    case "uuid":
      return uuidRule(from);
    case "date":
    case "timestamp":
    case "instant":
      return momentRule(from, to, timeZone);
    case "time":
    case "duration":
      return clockRule(from, to);
    case "json":
      return from.kind === "native" && from.items ? fromArrayRule(from.items, to) : jsonRule(from, to);
    case "native":
      return nativeRule(from, to, (part) => forParts(TEXT, part, timeZone));
  }
}

async function nativeRule(
  from: LogicalType,
  to: TypeOf<"native">,
  ruleFor: (part: LogicalType) => Promise<Rule | undefined>,
): Promise<Rule | undefined> {
  if (to.dollars) return dollarsRule();
  const each = to.element && (await ruleFor(to.element));
  const limitsFraction =
    to.microseconds && !((from.kind === "time" || from.kind === "duration") && from.precision <= MICROSECONDS);
  const byPattern = each ? elementRule(each) : limitsFraction ? MICROSECONDS_RULE : undefined;
  if (!to.items) return byPattern;
  const eachItem = await ruleFor(to.items);
  const ownText = to.rounds ? printedArrayRule(to.items, eachItem) : byPattern;
  return from.kind === "json" || from.kind === "text" ? intoArrayRule(from, to.items, eachItem, ownText) : ownText;
}
