import { astronomicalYear, impossibleMoment, type Moment } from "./calendar.ts";
import { isMisfit, type Misfit } from "./rule.ts";

/** The UTC wall clock of a moment. One that names no zone is read in the job's. */
export type ToUtc = (moment: Moment) => Moment | Misfit;

export async function utcConverter(timeZone: string): Promise<ToUtc> {
  const zone = timeZone === "UTC" ? undefined : (await import("./zone-offsets.ts")).Zone.named(timeZone);
  return (moment) => {
    if (moment.offset === 0 || (moment.offset === undefined && !zone)) return moment;
    if (moment.year > 9999) return { problem: "is too far from the present to be moved to UTC" };
    // A source's own zero date has no place on the time line.
    const impossible = impossibleMoment(moment);
    if (impossible) return impossible;
    const offset = moment.offset ?? zone!.offsetOfWallClock(asIfUtc(moment, 0).getTime() / 1000);
    return isMisfit(offset) ? offset : { ...shifted(moment, -offset), offset: 0 };
  };
}

/** The wall clock so many whole seconds later. */
export function shifted(moment: Moment, seconds: number): Moment {
  const time = asIfUtc(moment, seconds);
  const year = time.getUTCFullYear();
  return {
    year: year < 1 ? 1 - year : year,
    beforeChrist: year < 1,
    month: time.getUTCMonth() + 1,
    day: time.getUTCDate(),
    hour: time.getUTCHours(),
    minute: time.getUTCMinutes(),
    second: time.getUTCSeconds(),
    fraction: moment.fraction,
    offset: moment.offset,
  };
}

/** `Date` serves as UTC arithmetic only. Its constructor would read the years 0 to 99 as 1900 to 1999. */
function asIfUtc(moment: Moment, laterBySeconds: number): Date {
  const time = new Date(0);
  time.setUTCFullYear(astronomicalYear(moment), moment.month - 1, moment.day);
  time.setUTCHours(moment.hour, moment.minute, moment.second + laterBySeconds);
  return time;
}
