import type { LogicalType } from "../contracts/schema.ts";
import { arrayToJson } from "./array-to-json.ts";
import { spellingForMysql } from "./json-numbers.ts";
import { jsonRule } from "./json-rule.ts";
import type { Rule } from "./rule.ts";
import type { TypeOf } from "./types.ts";

export function fromArrayRule(items: LogicalType, to: TypeOf<"json">): Rule {
  const toJson = arrayToJson(items, (number) => to.storage !== "doubles" || spellingForMysql(number) !== undefined);
  const mayChange = items.kind === "decimal" || items.kind === "float" || items.kind === "json";
  const storing = mayChange ? jsonRule({ kind: "json", storage: "text" }, to) : undefined;
  return { convert: storing ? (text) => storing.convert(toJson(text)) : toJson };
}
