// From JSON to an Array, Map or Tuple. `JSON.parse` would round numbers and drop repeated keys.
import type { Sink } from "../../formats/columnar/sink.ts";
import { chooseRule } from "../../rows/choose-rule.ts";
import { isMisfit, preview } from "../../rows/rule.ts";
import { addLength, scalarEncoder, type Encode } from "./encoders.ts";
import { isNested, logicalType, membersOf, type DataType } from "./types.ts";

/** A scalar is its text. */
type Value = string | null | { items: Value[]; keys?: string[] };
type EncodeValue = (value: Value, sink: Sink) => string | undefined;

export interface Context {
  isModern: boolean;
  timeZone: string;
}

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s,:"[\]{}]+|[[\]{}]/g;
/** No type is as deep, so the rest need not be read. */
const MOST_DEPTH = 64;

export function isWritable(type: DataType): boolean {
  if (isNested(type)) return membersOf(type).every((member) => isWritable(member.type));
  return scalarEncoder(type, logicalType(type), true) !== undefined;
}

/** The cells must be valid JSON. */
export async function nestedEncoder(type: DataType, context: Context): Promise<Encode> {
  const encode = await valueEncoder({ ...type, nullable: false }, context);
  return (bytes, start, end, sink) => {
    const tokens = bytes.toString("utf8", start, end).match(TOKENS) ?? [];
    return encode(readValue(tokens.reverse(), 0), sink);
  };
}

function readValue(tokens: string[], depth: number): Value {
  const token = tokens.pop() ?? "null";
  if (token === "null") return null;
  if (token !== "[" && token !== "{") return token.startsWith('"') ? (JSON.parse(token) as string) : token;
  if (depth === MOST_DEPTH) tokens.length = 0;
  const [items, keys]: [Value[], string[] | undefined] = [[], token === "{" ? [] : undefined];
  while (!"]}".includes(tokens.at(-1) ?? "]")) {
    keys?.push(readValue(tokens, depth) as string);
    items.push(readValue(tokens, depth + 1));
  }
  tokens.pop();
  return { items, keys };
}

async function valueEncoder(type: DataType, context: Context): Promise<EncodeValue> {
  const encode = await (isNested(type) ? containerEncoder : leafEncoder)(type, context);
  return (value, sink) => {
    if (type.nullable) addLength(sink, Number(value === null));
    if (value !== null) return encode(value, sink);
    return type.nullable ? undefined : `holds null where a ${type.name} that is not Nullable belongs`;
  };
}

async function leafEncoder(type: DataType, { isModern, timeZone }: Context): Promise<EncodeValue> {
  const logical = logicalType(type);
  const encode = scalarEncoder(type, logical, isModern)!;
  const rule = await chooseRule({ kind: "text" }, logical, timeZone);
  return (value, sink) => {
    if (typeof value !== "string") return `holds an array or object where a ${type.name} belongs`;
    if (/\p{Surrogate}/u.test(value)) return "holds half of a surrogate pair, which is no character";
    const text = rule?.convert(value) ?? value;
    const bytes = Buffer.from(isMisfit(text) ? "" : text);
    const problem = isMisfit(text) ? text.problem : encode(bytes, 0, bytes.length, sink);
    return problem && `holds ${preview(value)}, which ${problem}`;
  };
}

async function containerEncoder(type: DataType, context: Context): Promise<EncodeValue> {
  const members = membersOf(type);
  const encoders = await Promise.all(members.map((member) => valueEncoder(member.type, context)));
  const misshapen = `does not have the shape of ${type.name}(${type.parameters.join(", ")})`;
  /** The values in the order in which they are written, if they have the type's shape. */
  const inOrder = ({ items, keys }: Exclude<Value, string | null>): Value[] | undefined => {
    if (type.name === "Array") return keys ? undefined : items;
    if (type.name === "Map") return keys?.flatMap((key, index) => [key, items[index]!]);
    const places = members.map(({ name }, index) => (keys ? keys.indexOf(name!) : index));
    return items.length === members.length && !places.includes(-1) ? places.map((place) => items[place]!) : undefined;
  };
  return (value, sink) => {
    const values = typeof value === "object" && inOrder(value!);
    if (!values) return misshapen;
    if (type.name !== "Tuple") addLength(sink, values.length / encoders.length);
    for (const [index, each] of values.entries()) {
      const problem = encoders[index % encoders.length]!(each, sink);
      if (problem) return problem;
    }
    return undefined;
  };
}
