import { invalid } from "../job/mistakes.ts";
import { hasLetter, patternParts } from "../mapping/expression/date-pattern.ts";
import { dateReader } from "../mapping/expression/date-reader.ts";
import { ValueError } from "../mapping/scope.ts";
import { clockText, momentText } from "../rows/calendar.ts";
import { typeOfPattern } from "./infer.ts";
import type { Speller } from "./respell.ts";

/** Whatever a pattern leaves out would be made up, as 1970 or as midnight. */
export function requirePattern(key: string, pattern: string, firstYear: number | undefined): void {
  try {
    dateReader(pattern, firstYear ?? 0);
  } catch (error) {
    throw error instanceof ValueError ? invalid(key, `cannot be used: ${error.message}.`) : error;
  }
  const parts = patternParts(pattern);
  if (
    firstYear === undefined &&
    parts.some((part) => typeof part !== "string" && part.letter === "y" && part.width === 2)
  ) {
    throw invalid(key, "has a two-digit year. Beside dateFormats, set firstYear to the earliest one, such as 1950.");
  }
  const has = (letters: string): boolean => hasLetter(parts, letters);
  const [hasDate, hasClock] = [has("y") && has("M"), has("H") || (has("h") && has("a"))];
  if ((hasDate || (hasClock && !has("yMdXZ"))) && (hasClock || !has("hamsSXZ"))) return;
  throw invalid(
    key,
    "needs yyyy and MM for a date, and HH, or hh with a, for a time. MM is the month and mm the minute.",
  );
}

/** Gives text that every conversion reads, though an offset is not yet canonical. */
export function patternSpeller(pattern: string, firstYear?: number): Speller {
  const read = dateReader(pattern, firstYear);
  const { kind } = typeOfPattern(pattern);
  return (text) => {
    try {
      const moment = read(text.trim());
      if (kind === "time") return clockText(moment);
      return (
        momentText(moment, kind === "date" ? kind : "timestamp") +
        (kind === "instant" ? offsetText(moment.offset!) : "")
      );
    } catch (error) {
      if (error instanceof ValueError) return { problem: `cannot be read as ${pattern}: ${error.message}` };
      throw error;
    }
  };
}

function offsetText(seconds: number): string {
  const minutes = Math.abs(seconds) / 60;
  return (seconds < 0 ? "-" : "+") + String(Math.floor(minutes / 60) * 100 + (minutes % 60)).padStart(4, "0");
}
