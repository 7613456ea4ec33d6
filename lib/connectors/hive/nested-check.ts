import type { LogicalType } from "../../contracts/schema.ts";
import { beyondPrecision, parseMoment } from "../../rows/calendar.ts";
import { decimalRule, floatRule, integerRule } from "../../rows/number-rules.ts";
import { isMisfit, preview, type Misfit } from "../../rows/rule.ts";
import { textRule } from "../../rows/text-rules.ts";
import { MICROSECONDS } from "../../rows/types.ts";
import { momentCheck, type Check } from "../warehouse/checks.ts";
import { declared, type Nested } from "./nested.ts";
import { logicalTypeOf } from "./types.ts";

const TEXT: LogicalType = { kind: "text" };
const TOKEN = /"[^"\\]*(?:\\[^][^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Spark's `from_json` would drop unknown fields, round numbers, and make NULL of what it cannot read. */
export function nestedCheck(type: Nested): Check {
  return {
    limit: `JSON that is no ${declared(type)}`,
    convert(text) {
      // Each token is marked as a string or a number, since parsing would round the numbers.
      const marked = text.replace(TOKEN, (token) => (token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`));
      try {
        JSON.parse(text);
      } catch {
        return { problem: "is not JSON" };
      }
      const value: unknown = JSON.parse(marked);
      if (value === null) return { problem: "is JSON's null, which would become NULL" };
      if (JSON.stringify(value).match(TOKEN)?.length !== marked.match(TOKEN)?.length)
        return { problem: "repeats a key" };
      return misfitIn(value, type) ?? text;
    },
  };
}

function misfitIn(value: unknown, type: Nested): Misfit | undefined {
  if (value === null) return undefined;
  const wrong = { problem: `holds a value that is no ${declared(type)}` };
  if (typeof type === "string")
    return typeof value === "object" ? wrong : misfitOfLeaf(value as string | boolean, type, wrong);
  if (typeof value !== "object" || Array.isArray(value) !== "items" in type) return wrong;
  for (const [key, member] of Object.entries(value)) {
    const name = key.slice(1);
    const memberType =
      "items" in type ? type.items : "keys" in type ? type.values : type.fields.find(([each]) => each === name)?.[1];
    if (memberType === undefined) return { problem: `has the field ${preview(name)}, which the column lacks` };
    const misfit = ("keys" in type ? misfitOfKey(name, type.keys) : undefined) ?? misfitIn(member, memberType);
    if (misfit) return misfit;
  }
  return undefined;
}

function misfitOfKey(key: string, type: Nested): Misfit | undefined {
  const fits = typeof type === "string" && leafText(key, logicalTypeOf(type, "spark")) === key;
  return fits ? undefined : { problem: `has the key ${preview(key)}, which is no ${declared(type)}` };
}

function misfitOfLeaf(value: string | boolean, declaration: string, wrong: Misfit): Misfit | undefined {
  const type = logicalTypeOf(declaration, "spark");
  if (typeof value === "boolean") return type.kind === "boolean" ? undefined : wrong;
  const [isNumber, text] = [value.startsWith("n"), value.slice(1)];
  if (type.kind === "float" && /^(NaN|-?Infinity)$/.test(text)) return undefined;
  if (isNumber !== ["integer", "decimal", "float"].includes(type.kind)) return wrong;
  const stored = leafText(text, type);
  if (isMisfit(stored)) return { problem: `holds ${preview(text)}, which ${stored.problem}` };
  return stored === undefined || (type.kind === "integer" && stored !== text) ? wrong : undefined;
}

/** The canonical text of a value. Undefined where the type takes no such text. */
function leafText(text: string, type: LogicalType): string | Misfit | undefined {
  switch (type.kind) {
    case "integer":
      return integerRule(TEXT, type)!.convert(text);
    case "decimal":
      return decimalRule(TEXT, type)!.convert(text);
    case "float":
      return floatRule(TEXT, type)!.convert(text);
    case "text":
      return /\p{Surrogate}/u.test(text) ? undefined : (textRule(TEXT, type)?.convert(text) ?? text);
    case "binary":
      return Buffer.from(text, "base64").toString("base64") === text ? text : undefined;
    case "date":
    case "timestamp": {
      const moment = parseMoment(text);
      const isExact = moment && !beyondPrecision(moment, MICROSECONDS) && momentCheck(type).convert(text) === text;
      return isExact ? text : undefined;
    }
    default:
      return undefined;
  }
}
