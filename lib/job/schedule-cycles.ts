// The two ways in which a schedule repeats: by the calendar and the wall clock, or by time that has passed.
import type { Zone } from "luxon";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
const MINUTES_IN_A_DAY = 1440;
/** A fifth Monday in February comes this seldom. */
const MOST_DAYS_AHEAD = 41 * 366;

/** Times are in milliseconds since the epoch. */
export interface Cycle {
  /** The first firing after a time. */
  next(after: number): number | undefined;
  /** Every minute of a day in UTC at which it may fire in the year that follows a time. */
  minutesOfDay(after: number): number[];
}

export interface Calendar {
  /** Takes a date as midnight in UTC. */
  isDue(date: number): boolean;
  /** Minutes after midnight. */
  times: number[];
  /** Whether an hour that the clocks repeat fires again. */
  repeats?: boolean;
}

export const modulo = (value: number, divisor: number): number => ((value % divisor) + divisor) % divisor;

export function calendarCycle(calendar: Calendar, zone: Zone): Cycle {
  return {
    next(after) {
      // A time that the clocks skip late on one day may fall on the next.
      const first = Math.floor((after + zone.offset(after) * MINUTE) / DAY) * DAY - DAY;
      let best = Infinity;
      for (let date = first; date < first + MOST_DAYS_AHEAD * DAY && date - DAY < best; date += DAY) {
        if (!calendar.isDue(date)) continue;
        best = Math.min(best, ...momentsOn(date, calendar, zone).filter((moment) => moment > after));
      }
      return best === Infinity ? undefined : best;
    },
    minutesOfDay(after) {
      const offsets = new Set(Array.from({ length: 56 }, (_, week) => zone.offset(after + (week - 1) * 7 * DAY)));
      return [...offsets].flatMap((offset) => calendar.times.map((time) => modulo(time - offset, MINUTES_IN_A_DAY)));
    },
  };
}

function momentsOn(date: number, { times, repeats }: Calendar, zone: Zone): number[] {
  const [earlier, later] = [zone.offset(date - DAY), zone.offset(date + 2 * DAY)];
  return times.flatMap((time) => {
    const under = (offset: number): number => date + (time - offset) * MINUTE;
    if (earlier === later) return under(earlier);
    const real = [earlier, later].filter((offset) => zone.offset(under(offset)) === offset);
    // A skipped time fires late, since a day without a run would be a day of data that nothing loads.
    return (real.length === 0 ? [earlier] : real.slice(0, repeats ? 2 : 1)).map(under);
  });
}

/** Fires at each of `starts`, and at every multiple of `period` from them. */
export function elapsedCycle(starts: number[], period: number): Cycle {
  return {
    next: (after) => Math.min(...starts.map((start) => after + period - modulo(after - start, period))),
    minutesOfDay: () =>
      starts.flatMap((start) =>
        Array.from({ length: MINUTES_IN_A_DAY }, (_, turn) => modulo(start + turn * period, DAY) / MINUTE),
      ),
  };
}
