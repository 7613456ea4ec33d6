import { duration, secondsOf } from "../duration.ts";
import { invalid } from "../mistakes.ts";
import { anyText, choice, defaulted, flag, noExpansion, optional, section } from "../options.ts";
import {
  keyFields,
  layoutOf,
  layoutOptions,
  names,
  separator,
  TAKEN_BY_DESTINATIONS,
  TAKEN_BY_SOURCES,
  type KeyedReading,
  type KeyedWriting,
} from "./keyed.ts";
import { ownOptions, type System } from "./system.ts";

export type RedisType = "hash" | "string";

/** How a string holds a row's values. */
export interface StringForm {
  valueSeparator: string;
  nullText?: string;
}

const stringOptions = {
  valueSeparator: optional(separator, "What stands between the values in a string of several. The default is a tab."),
  nullText: optional(
    anyText.check(noExpansion),
    "What stands for NULL in a string. Without it, a string holds no NULL.",
  ),
};

function stringFormOf(key: string, options: Partial<StringForm> & { type?: RedisType }): StringForm {
  const { type, valueSeparator = "\t", nullText } = options;
  const stray = (["valueSeparator", "nullText"] as const).find((name) => options[name] !== undefined);
  if (stray && type !== "string") throw invalid(`${key}.${stray}`, "is only for strings. Add type: string.");
  if (nullText?.includes(valueSeparator)) throw invalid(`${key}.nullText`, "holds the valueSeparator. Change one.");
  return { valueSeparator, nullText };
}

export const redisReading = ownOptions(
  () =>
    section({
      type: optional(
        choice(["hash", "string"]),
        "Reads only the keys of this type. The default is the type of most keys, and the others are then dirty.",
      ),
      key: defaulted(names, ["key"], "The columns for the parts of each key after its prefix."),
      columns: optional(
        names,
        "The fields of a hash to read, or the names of a string's values. The default is all fields, or `value`.",
      ),
      dropExpiries: defaulted(
        flag,
        false,
        "Lets keys that expire go into Redis with no `ttl`, where they stay for good. By default they are dirty.",
      ),
      ...layoutOptions,
      ...stringOptions,
    }),
  (options, key): KeyedReading & StringForm & { type?: RedisType; dropExpiries: boolean } => ({
    dropExpiries: options.dropExpiries,
    ...layoutOf(options),
    ...stringFormOf(key, options),
    type: options.type,
    key: options.key,
    columns: options.columns,
  }),
);

export const redisWriting = ownOptions(
  () =>
    section({
      type: defaulted(choice(["hash", "string"]), "hash", "What each row becomes."),
      ttl: optional(duration, "How long after it is written each key expires."),
      keyFields,
      ...layoutOptions,
      ...stringOptions,
    }),
  (options, key): KeyedWriting & StringForm & { type: RedisType; ttlSeconds?: number } => {
    const ttlSeconds = options.ttl === undefined ? undefined : secondsOf(options.ttl);
    if (ttlSeconds !== undefined && !(ttlSeconds > 0)) throw invalid(`${key}.ttl`, "must be from 1s to 999999999s.");
    return {
      ...layoutOf(options),
      ...stringFormOf(key, options),
      type: options.type,
      keyFields: options.keyFields ?? (options.type === "string" ? false : undefined),
      ttlSeconds,
    };
  },
);

export const redis: System = {
  title: "Redis",
  schemes: ["redis", "rediss"],
  secureScheme: "rediss",
  database: "optional",
  source: { takes: TAKEN_BY_SOURCES, own: redisReading },
  destination: { takes: TAKEN_BY_DESTINATIONS, own: redisWriting, unstaged: true },
};
