import type { LogicalType } from "../../../contracts/schema.ts";
import type { Expression, Token } from "../../../contracts/structure.ts";
import { afterGroup, is } from "./tokens.ts";
import { NUMBER_TEXT } from "./translate.ts";

/** A default that any server can be given. Constants are checked against the column, and in canonical form. */
export type PortableDefault =
  { kind: "text" | "number" | "bytes" | "bits"; value: string } | { kind: "now" | "today" | "uuid" };

const CALLS: [RegExp, PortableDefault][] = [
  [
    /^(now|current_timestamp|localtimestamp|utc_timestamp|(transaction|statement|clock)_timestamp)( \( \d? ?\))?$/,
    { kind: "now" },
  ],
  // The same moment, as a wall clock in UTC.
  [/^(now \( \) at time zone 'utc'|timezone \( 'utc' , now \( \) \))$/, { kind: "now" }],
  [/^(current_date|curdate)( \( \))?$/, { kind: "today" }],
  [/^(\w+ \. )?(uuid|gen_random_uuid|uuidv[47]|uuid_generate_v[14]) \( \)$/, { kind: "uuid" }],
  [/^json_array \( \)$/, { kind: "text", value: "[]" }],
  [/^json_object \( \)$/, { kind: "text", value: "{}" }],
];
const DAY = /^(?!0000)\d{4}-(?!00)\d\d-(?!00)\d\d/.source;
const CLOCK = /\d\d:\d\d:\d\d(\.\d+)?/.source;
const FORMS: Partial<Record<LogicalType["kind"], RegExp>> = {
  date: new RegExp(`${DAY}$`),
  timestamp: new RegExp(`${DAY} ${CLOCK}$`),
  instant: new RegExp(`${DAY} ${CLOCK}$`),
  time: new RegExp(`^${CLOCK}$`),
  duration: new RegExp(`^-?[0-7]?${CLOCK}$`),
  uuid: /^[0-9a-f-]{36}$/,
};

/** Undefined when a column of this type cannot be given a default that means the same. */
export function portableDefault({ tokens }: Expression, type: LogicalType): PortableDefault | undefined {
  const bare = unwrapped(tokens.filter(({ kind }) => kind !== "cast"));
  const spelt = bare.map(({ kind, value }) => (kind === "string" ? `'${value.toLowerCase()}'` : value)).join(" ");
  const isCall = bare[0]?.kind === "word" && bare.every(({ kind }) => kind !== "column");
  const call = isCall ? CALLS.find(([pattern]) => pattern.test(spelt))?.[1] : undefined;
  const casts = tokens.filter(({ kind }) => kind === "cast").map(({ value }) => value);
  if (call && !("value" in call)) return calledFor(call.kind, type, casts);

  const sign = is(bare[0], "-") ? "-" : "";
  const [token, more] = sign ? unwrapped(bare.slice(1)) : bare;
  if (call) return constantFor({ kind: "string", text: "", value: call.value }, type, "");
  // A second cast may compute something, such as a rounded number.
  if (!token || more || casts.length > 1 || (sign && token.kind !== "number")) return undefined;
  return constantFor({ ...token, value: sign + token.value }, type, casts[0] ?? "");
}

function unwrapped(tokens: Token[]): Token[] {
  return is(tokens[0], "(") && afterGroup(tokens, 0) === tokens.length ? unwrapped(tokens.slice(1, -1)) : tokens;
}

function calledFor(kind: "now" | "today" | "uuid", type: LogicalType, casts: string[]): PortableDefault | undefined {
  if (kind === "uuid") {
    const fits = type.kind === "uuid" || (type.kind === "text" && (type.maxChars ?? Infinity) >= 36);
    return fits ? { kind } : undefined;
  }
  if (type.kind === "date") return { kind: "today" };
  if (type.kind !== "timestamp" && type.kind !== "instant") return undefined;
  return { kind: casts.includes("date") ? "today" : kind };
}

function constantFor(token: Token, type: LogicalType, cast: string): PortableDefault | undefined {
  const isBoolean = is(token, "true") || is(token, "false");
  if (!isBoolean && !["string", "number", "bytes", "bits"].includes(token.kind)) return undefined;
  const isHex = token.kind === "bytes" || (cast === "bytea" && /^\\x([0-9a-f]{2})*$/.test(token.value));
  const bytes = isHex ? Buffer.from(token.value.replace("\\x", ""), "hex") : Buffer.from(token.value);
  const value = isBoolean ? String(Number(token.value === "true")) : bytes.toString();
  switch (type.kind) {
    case "integer":
    case "year":
    case "decimal":
    case "float":
      return NUMBER_TEXT.test(value) && token.kind !== "bits" ? { kind: "number", value } : undefined;
    case "binary":
      return bytes.length > (type.maxBytes ?? Infinity) ? undefined : { kind: "bytes", value: bytes.toString("hex") };
    case "bits":
      return /^[01]+$/.test(value) ? { kind: "bits", value: value.padStart(type.length ?? 0, "0") } : undefined;
    case "boolean":
      return /^[01]$/.test(value) ? { kind: "text", value } : undefined;
    case "json":
      // An array is spelt otherwise in JSON, and only the empty one is plain.
      if (cast.endsWith("[]")) return value === "{}" ? { kind: "text", value: "[]" } : undefined;
      return { kind: "text", value };
    case "text":
    case "enum": {
      const fits = type.kind === "enum" || [...value].length <= (type.maxChars ?? Infinity);
      return fits && !value.includes("\0") && Buffer.from(value).equals(bytes) ? { kind: "text", value } : undefined;
    }
    default: {
      const moment = value.replace(/\+00$/, "");
      const form = FORMS[type.kind === "native" && type.name === "interval" ? "duration" : type.kind];
      return form?.test(moment) ? { kind: "text", value: moment } : undefined;
    }
  }
}
