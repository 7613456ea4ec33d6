import * as z from "zod/mini";
import { choice, mustBe, optional, plainText, section } from "./options.ts";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;

const AT = mustBe("a list of minutes, of days of the month, or of weekdays such as [mon, thu]");

export const scheduleSchema = section({
  cron: optional(plainText, "Minute, hour, day of the month, month and weekday, as in `0 2 * * *`."),
  every: optional(plainText, "Instead of `cron`: a number of minutes, hours, days, weeks or months, as in `2 weeks`."),
  at: optional(
    z.array(z.union([z.int(AT), z.literal(WEEKDAYS, AT)], AT), AT).check(z.minLength(1)),
    "With `every` in hours, the minutes; in weeks, the weekdays; in months, the days. The default is that of `from`.",
  ),
  from: optional(plainText, "No firing comes before this time. `every` counts from it, and takes its time of day."),
  before: optional(plainText, "No firing comes at or after this time."),
  overlap: optional(choice(["wait", "skip"]), "What a firing does while the job is running. The default is `wait`."),
});

export type ScheduleOptions = z.output<typeof scheduleSchema>;
