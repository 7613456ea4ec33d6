import { DateTime, Info } from "luxon";
import { invalid } from "./mistakes.ts";
import type { JobFile } from "./schema.ts";
import type { Cycle } from "./schedule-cycles.ts";
import { cronCycle, everyCycle } from "./schedule-rules.ts";
import type { ScheduleOptions } from "./schedule-schema.ts";

/** A Monday, and the first of a year. */
const DEFAULT_FROM = "2001-01-01";

/** When a job fires. Firings are at whole minutes. */
export class Schedule {
  readonly overlap: "wait" | "skip";
  readonly #cycle: Cycle;
  readonly #from: number;
  readonly #before: number;

  /** Takes a job file that has passed validation. */
  static of(document: unknown): Schedule | undefined {
    const { schedule, timeZone = "UTC" } = document as JobFile;
    return schedule && new Schedule(schedule, timeZone);
  }

  /** Throws `invalid`. */
  constructor({ cron, every, at, from, before, overlap = "wait" }: ScheduleOptions, timeZone: string) {
    if ((cron === undefined) === (every === undefined)) throw invalid("schedule", "needs either cron or every.");
    if (cron !== undefined && at) throw invalid("schedule.at", "is for every, and not for cron. Remove it.");
    const start = timeOf("from", from ?? DEFAULT_FROM, timeZone).startOf("minute");
    this.overlap = overlap;
    this.#cycle = cron === undefined ? everyCycle(every!, at, start) : cronCycle(cron, Info.normalizeZone(timeZone));
    this.#from = start.toMillis();
    this.#before = before === undefined ? Infinity : timeOf("before", before, timeZone).toMillis();
    if (!this.next(new Date(0))) throw invalid("schedule", "would never fire. Check its days, from and before.");
  }

  next(after: Date): Date | undefined {
    const time = this.#cycle.next(Math.max(after.getTime(), this.#from - 1));
    return time !== undefined && time < this.#before ? new Date(time) : undefined;
  }

  firesAt(time: Date): boolean {
    return this.next(new Date(time.getTime() - 1))?.getTime() === time.getTime();
  }

  /** Hours and minutes in UTC, among whose combinations is each firing of the coming year. */
  timesOfDay(after: Date): { hours: number[]; minutes: number[] } {
    const times = this.#cycle.minutesOfDay(after.getTime());
    const distinct = (part: (time: number) => number): number[] => [...new Set(times.map(part))].sort((a, b) => a - b);
    return { hours: distinct((time) => Math.floor(time / 60)), minutes: distinct((time) => time % 60) };
  }
}

function timeOf(name: string, text: string, zone: string): DateTime {
  const time = /^(19[7-9]\d|2\d{3})-\d\d-\d\d/.test(text) && DateTime.fromISO(text.replace(" ", "T"), { zone });
  if (time && time.isValid) return time;
  throw invalid(`schedule.${name}`, "is no time from 1970 to 2999. Write yyyy-MM-dd or yyyy-MM-dd HH:mm.");
}

/** An ISO time. Null for a job with no schedule, or one that has run out. */
export function nextFiring(document: unknown, after: Date): string | null {
  return Schedule.of(document)?.next(after)?.toISOString() ?? null;
}
