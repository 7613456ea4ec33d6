import type { DateTime } from "luxon";
import { invalid, oneOf } from "./mistakes.ts";

/** The moment and the zone that all of a run's macros share. */
export interface Clock {
  plannedAt: Date;
  timeZone: string;
}

const SHIFT = String.raw`\s*(?<offset>[+-]?\d+)\s*,\s*(?<unit>\w+)\s*`;
const DATEFORMAT = String.raw`dateformat\(\s*(?<pattern>(?:'[^']*'|[^',])+?)\s*(?:,${SHIFT})?\)`;
const FORMS = [DATEFORMAT, String.raw`timestamp\(\s*${DATEFORMAT}\s*\)`, String.raw`timestamp\((?:${SHIFT}|\s*)\)`];
const UNITS = ["SECOND", "MINUTE", "HOUR", "DAY", "MONTH", "YEAR"];

/** The letters of Java's SimpleDateFormat that are plain numbers, from the coarsest to the finest. */
const FIELDS = { y: "year", M: "month", d: "day", H: "hour", m: "minute", s: "second", S: "millisecond" } as const;
const COUNTS: Record<string, (time: DateTime) => number> = {
  D: ({ ordinal }) => ordinal,
  u: ({ weekday }) => weekday,
  k: ({ hour }) => hour || 24,
  K: ({ hour }) => hour % 12,
};
const PATTERN_TOKEN = /''|'((?:[^']|'')*)'|([A-Za-z])\2*/g;

/** The value of `dateformat(…)` or `timestamp(…)`. */
export async function evaluateDateMacro(key: string, macro: string, clock: Clock): Promise<string> {
  const fail = (problem: string): never => {
    throw invalid(key, `has the macro \${${macro}}, ${problem}`);
  };
  const match =
    FORMS.map((form) => new RegExp(`^${form}$`).exec(macro)).find(Boolean) ??
    fail(
      "which is malformed. Write dateformat(PATTERN), dateformat(PATTERN, -1, DAY), timestamp(), " +
        "timestamp(-1, DAY) or timestamp(dateformat(…)), and quote a comma in a pattern as ','.",
    );
  const { pattern, offset = "0", unit = "SECOND" } = match.groups ?? {};
  if (!UNITS.includes(unit.toUpperCase())) fail(`whose unit must be ${oneOf(UNITS)}.`);

  const { DateTime } = await import("luxon");
  const planned = DateTime.fromJSDate(clock.plannedAt, { zone: clock.timeZone }).setLocale("en-US");
  const time = Number.isSafeInteger(Number(offset)) && planned.plus({ [unit.toLowerCase()]: Number(offset) });
  if (!time || !(time.year >= 1 && time.year <= 9999)) return fail("whose offset must stay in the years 1 to 9999.");

  if (pattern === undefined) return String(time.toMillis());
  return macro.startsWith("dateformat") ? format(time, pattern, fail) : String(truncate(time, pattern, fail));
}

/** A time in the clock's zone or with an offset, or what `timestamp(…)` gives. */
export async function parseTime(key: string, text: string, { timeZone }: Clock): Promise<number> {
  // With any other count of digits it is far more likely seconds, or yyyyMMdd.
  if (/^(0|\d{13})$/.test(text)) return Number(text);
  const { DateTime } = await import("luxon");
  const time = /^\d{4}-\d\d-\d\d/.test(text) && DateTime.fromISO(text.replace(" ", "T"), { zone: timeZone });
  if (time && time.isValid) return time.toMillis();
  throw invalid(key, "is no time. Write yyyy-MM-dd or yyyy-MM-dd HH:mm:ss, or use ${timestamp(…)}.");
}

/** Luxon's own patterns look like Java's but differ, so each token is translated by itself. */
function format(time: DateTime, pattern: string, fail: (problem: string) => never): string {
  return pattern.replace(PATTERN_TOKEN, (token, quoted: string | undefined, letter: string | undefined) => {
    if (letter === undefined) return quoted?.replaceAll("''", "'") ?? "'";
    if (token === "yy" || token === "h" || token === "hh" || token === "a") return time.toFormat(token);
    if (letter === "E" || (letter === "M" && token.length > 2)) {
      return time.toFormat(letter.repeat(token.length > 3 ? 4 : 3));
    }
    // Beside a month, the day of the year is a slip for dd.
    if (letter in COUNTS && !(letter === "D" && pattern.includes("M")))
      return String(COUNTS[letter]!(time)).padStart(token.length, "0");
    if (letter === "Z") return time.toFormat("ZZZ");
    if (letter === "X" && token.length <= 3) {
      return time.offset === 0 ? "Z" : time.toFormat(token === "XXX" ? "ZZ" : "ZZZ").slice(0, token === "X" ? 3 : 6);
    }
    if (letter in FIELDS) return String(time[FIELDS[letter as keyof typeof FIELDS]]).padStart(token.length, "0");
    return fail(
      `whose pattern holds "${token}". Use yyyy, MM, dd, HH, hh, a, mm, ss, SSS, E, DDD with no month, u, k, K, Z or X, and quote other letters.`,
    );
  });
}

/** The start of the finest unit that the pattern shows, in milliseconds. */
function truncate(time: DateTime, pattern: string, fail: (problem: string) => never): number {
  const letters = new Set([...pattern.matchAll(PATTERN_TOKEN)].flatMap((token) => token[2] ?? []));
  const shown = Object.entries(FIELDS).slice(0, letters.size);
  if (letters.size === 0 || shown.length < letters.size || !shown.every(([letter]) => letters.has(letter))) {
    fail("whose pattern names no single moment. Use yyyyMMddHHmmssSSS, or a beginning of it.");
  }
  return time.startOf(shown.at(-1)![1]).toMillis();
}
