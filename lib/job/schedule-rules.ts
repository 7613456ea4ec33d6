// Reads `cron` and `every`.
import { CronExpressionParser, type CronExpression } from "cron-parser";
import type { DateTime, Zone } from "luxon";
import { invalid } from "./mistakes.ts";
import { calendarCycle, DAY, elapsedCycle, HOUR, MINUTE, modulo, type Cycle } from "./schedule-cycles.ts";
import { WEEKDAYS, type ScheduleOptions } from "./schedule-schema.ts";

/** In each unit, the longest cycle. */
const MOST = { minute: 10_080, hour: 8760, day: 3660, week: 520, month: 120 };
const EVERY = /^(?:([1-9]\d{0,5}) *)?(minute|hour|day|week|month)s?$/;

type Unit = keyof typeof MOST;
type At = NonNullable<ScheduleOptions["at"]>;

export function cronCycle(text: string, zone: Zone): Cycle {
  const cron = parseCron(text);
  const { hour, minute } = cron.fields;
  const times = hour.values.flatMap((hours) => minute.values.map((minutes) => hours * 60 + minutes));
  const isDue = (date: number): boolean => cron.includesDate(new Date(date + times[0]! * MINUTE));
  return calendarCycle({ isDue, times, repeats: hour.values.length === 24 }, zone);
}

function parseCron(text: string): CronExpression {
  const fix = 'Write minute, hour, day of the month, month and weekday, as in "0 2 * * *".';
  if (text.trim().split(/\s+/).length !== 5) throw invalid("schedule.cron", `does not have five fields. ${fix}`);
  // The parser would pick a time at random.
  if (/\bH\b/i.test(text)) throw invalid("schedule.cron", `has an H, which names no time. ${fix}`);
  try {
    return CronExpressionParser.parse(text, { tz: "UTC" });
  } catch {
    throw invalid("schedule.cron", `has a field that is malformed or out of range. ${fix}`);
  }
}

export function everyCycle(text: string, at: At | undefined, from: DateTime): Cycle {
  const [, digits = "1", unit] = (EVERY.exec(text) ?? []) as [string?, string?, Unit?];
  if (!unit) throw invalid("schedule.every", 'must be minutes, hours, days, weeks or months, as in "30 minutes".');
  const count = Number(digits);
  if (count > MOST[unit]) throw invalid("schedule.every", `must be at most ${MOST[unit]} ${unit}s.`);
  if (at && (unit === "minute" || unit === "day")) {
    throw invalid("schedule.at", `means nothing for ${unit}s. Remove it; the time of day comes from schedule.from.`);
  }

  if (unit === "minute") return elapsedCycle([from.toMillis()], count * MINUTE);
  if (unit === "hour") {
    const minutes = numbersIn(at ?? [from.minute], 0, 59, "minutes from 0 to 59");
    const starts = minutes.map((minute) => from.toMillis() + (minute - from.minute) * MINUTE);
    return elapsedCycle(starts, count * HOUR);
  }
  const isDue = DUE_DATES[unit](count, at, from);
  return calendarCycle({ isDue, times: [from.hour * 60 + from.minute] }, from.zone);
}

type DueDates = (count: number, at: At | undefined, from: DateTime) => (date: number) => boolean;

const daysSince = (from: DateTime, date: number): number =>
  (date - Date.UTC(from.year, from.month - 1, from.day)) / DAY;

const DUE_DATES: Record<"day" | "week" | "month", DueDates> = {
  day: (count, _, from) => (date) => modulo(daysSince(from, date), count) === 0,
  week(count, at, from) {
    const named = at?.map((name) => WEEKDAYS.findIndex((weekday) => weekday === name)) ?? [from.weekday - 1];
    const weekdays = numbersIn(named, 0, 6, "weekdays such as [mon, thu]");
    return (date) => weekdays.includes(modulo(daysSince(from, date) + from.weekday - 1, 7 * count));
  },
  month(count, at, from) {
    const days = numbersIn(at ?? [from.day], 1, 31, "days from 1 to 31");
    return (date) => {
      const time = new Date(date);
      const months = (time.getUTCFullYear() - from.year) * 12 + time.getUTCMonth() + 1 - from.month;
      const isLast = new Date(date + DAY).getUTCDate() === 1;
      const isNamed = days.some((day) => day === time.getUTCDate() || (isLast && day > time.getUTCDate()));
      return isNamed && modulo(months, count) === 0;
    };
  },
};

function numbersIn(at: At, least: number, most: number, what: string): number[] {
  const numbers = at.filter((each): each is number => typeof each === "number" && each >= least && each <= most);
  if (numbers.length < at.length) throw invalid("schedule.at", `must list ${what} for this unit of schedule.every.`);
  return [...new Set(numbers)];
}
