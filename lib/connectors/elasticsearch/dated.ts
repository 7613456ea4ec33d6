// Indexes whose names end in a date.
import { findIndexes, type Index } from "./catalogue.ts";
import type { SearchClient } from "./client.ts";

/** Luxon's patterns. A week is that of ISO 8601, with its own year. */
const PATTERNS = { hour: "yyyyMMddHH", day: "yyyyMMdd", week: "kkkkWW", month: "yyyyMM" };

export type Period = keyof typeof PATTERNS;

/** Takes milliseconds, or canonical text. Undefined for a time that no name can show. */
export type SuffixOf = (time: number | string) => string | undefined;

export async function suffixes(every: Period, zone: string): Promise<SuffixOf> {
  const { DateTime } = await import("luxon");
  const known = new Map<number | string, string | undefined>();
  return (given) => {
    // Every zone's offset is a whole number of quarters of an hour.
    const time =
      typeof given === "number"
        ? given
        : given.replace(
            /(?<= \d\d:)(\d\d):[\d.]+/,
            (_, minute) => `${String(minute - (minute % 15)).padStart(2, "0")}:00`,
          );
    if (!known.has(time)) {
      const moment =
        typeof time === "number"
          ? DateTime.fromMillis(time, { zone })
          : DateTime.fromISO(time.replace(" ", "T"), { zone: time.endsWith("+00") ? zone : "UTC" });
      known.set(time, moment.isValid ? moment.toFormat(PATTERNS[every], { numberingSystem: "latn" }) : undefined);
    }
    return known.get(time);
  };
}

/** The indexes that a target stands for. */
export async function indexesBehind(client: SearchClient, name: string, every: Period | undefined): Promise<Index[]> {
  if (!every) return findIndexes(client, name);
  const suffix = new RegExp(`^\\d{${PATTERNS[every].length}}$`);
  return (await findIndexes(client, `${name}*`)).filter((index) => suffix.test(index.name.slice(name.length)));
}
