import type { LogicalType } from "../contracts/schema.ts";
import {
  beyondPrecision,
  clockText,
  impossibleClock,
  impossibleMoment,
  isOnTheHour,
  momentText,
  parseDuration,
  parseMoment,
} from "./calendar.ts";
import { isMisfit, type Misfit, type Rule } from "./rule.ts";
import { isPlainDate, isPlainInstant, isPlainTime, isPlainTimestamp } from "./time-bytes.ts";
import { isMoment, type TypeOf } from "./types.ts";
import { utcConverter } from "./zones.ts";

type MomentType = TypeOf<"date" | "timestamp" | "instant">;

const precisionOf = (type: LogicalType): number => ("precision" in type && type.precision) || 0;

export async function momentRule(from: LogicalType, to: MomentType, timeZone: string): Promise<Rule | undefined> {
  const precision = precisionOf(to);
  if (from.kind === to.kind && precisionOf(from) <= precision) return undefined;
  // A server's own values are real, or special ones such as a zero date, on which the destination decides.
  const isTyped = isMoment(from);
  const toUtc = to.kind === "instant" && from.kind !== "instant" ? await utcConverter(timeZone) : undefined;
  const isPlain = { date: isPlainDate, timestamp: isPlainTimestamp, instant: isPlainInstant }[to.kind];
  return {
    passes: (bytes, start, end) => isPlain(bytes, start, end, precision),
    convert(cell) {
      const text = cell.trim();
      const written = parseMoment(text);
      if (!written) return /^-?infinity$/i.test(text) ? text.toLowerCase() : unreadableMoment(text);
      const impossible = isTyped ? undefined : impossibleMoment(written);
      if (impossible) return impossible;
      if (!isTyped && !toUtc && written.offset !== undefined) {
        return { problem: `names a time zone, which a ${to.kind} column with no zone would drop` };
      }
      if (to.kind === "date" && !(written.hour === 0 && isOnTheHour(written))) {
        return { problem: "has a time of day, which a date column would drop" };
      }
      const moment = beyondPrecision(written, precision) ?? toUtc?.(written) ?? written;
      return isMisfit(moment) ? moment : momentText(moment, to.kind);
    },
  };
}

function unreadableMoment(text: string): Misfit {
  const fix = "write it as 2024-02-29 or 2024-02-29 23:59:59";
  if (/^\d\d?[-/.]\d\d?[-/.]\d/.test(text)) {
    return {
      problem: `does not begin with a four-digit year, so the order of its fields is ambiguous; ${fix}, or for a file set dateFormats`,
    };
  }
  if (/^(now|today|tomorrow|yesterday)$/i.test(text)) return { problem: `depends on when it is loaded; ${fix}` };
  return { problem: `is not a date in a known form; ${fix}, or for a file set dateFormats` };
}

export function clockRule(from: LogicalType, to: TypeOf<"time" | "duration">): Rule | undefined {
  const { kind, precision } = to;
  if ((from.kind === kind || from.kind === "time") && from.precision <= precision) return undefined;
  return {
    passes: (bytes, start, end) => isPlainTime(bytes, start, end, precision),
    convert(text) {
      const duration = parseDuration(text.trim());
      if (!duration) return { problem: `is not a ${kind} in a known form; write it as 23:59:59, with no zone` };
      const { clock } = duration;
      const negative = duration.negative && !(clock.hour === 0 && isOnTheHour(clock));
      // With no date to roll over into, PostgreSQL keeps 24:00:00 as the end of the day.
      const inOneDay = !negative && (clock.hour < 24 || (clock.hour === 24 && isOnTheHour(clock)));
      if (kind === "time" && !inOneDay) return { problem: "is not a time of day" };
      return impossibleClock(clock) ?? beyondPrecision(clock, precision) ?? (negative ? "-" : "") + clockText(clock);
    },
  };
}
