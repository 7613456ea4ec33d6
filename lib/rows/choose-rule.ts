import type { LogicalType } from "../contracts/schema.ts";
import { fromArrayRule } from "./array-rules.ts";
import { binaryRule, bitsRule, booleanRule, fromBooleans, uuidRule } from "./bit-rules.ts";
import { elementRule, MICROSECONDS_RULE } from "./element-rule.ts";
import { jsonRule } from "./json-rule.ts";
import { decimalRule, floatRule, integerRule, yearRule } from "./number-rules.ts";
import type { Rule } from "./rule.ts";
import { enumRule, textRule } from "./text-rules.ts";
import { clockRule, momentRule } from "./time-rules.ts";

/** For a pair that `refusal` allows. Undefined when the target holds every value of the source as it is written. */
export async function chooseRule(from: LogicalType, to: LogicalType, timeZone: string): Promise<Rule | undefined> {
  const readingDigits = (rule: Rule | undefined): Rule | undefined =>
    from.kind === "boolean" ? fromBooleans(rule) : rule;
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
      return textRule(from, to);
    case "enum":
      return enumRule(from, to);
    case "binary":
      return binaryRule(from, to);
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
    case "native": {
      const each = to.element && (await chooseRule({ kind: "text" }, to.element, timeZone));
      if (each) return elementRule(each);
      return to.microseconds && from.kind !== "time" && from.kind !== "duration" ? MICROSECONDS_RULE : undefined;
    }
  }
}
