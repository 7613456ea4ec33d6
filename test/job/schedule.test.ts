import fc from "fast-check";
import { expect, test } from "vitest";
import { nextFiring, Schedule } from "../../lib/job/schedule.ts";
import { refusalOf } from "./resolving.ts";

function firings(schedule: object, after: string, count: number, timeZone = "UTC"): string[] {
  const times: string[] = [];
  for (let time: string | null = after; times.length < count; times.push(time.slice(0, 16))) {
    time = nextFiring({ schedule, timeZone }, new Date(time));
    if (time === null) break;
  }
  return times;
}

const from = "2023-01-01";

test.each<[object, string[]]>([
  [{ every: "30 minutes", from }, ["2023-01-01T00:00", "2023-01-01T00:30", "2023-01-01T01:00"]],
  [{ every: "7 minutes", from: "2022-12-31 23:55:19" }, ["2023-01-01T00:02", "2023-01-01T00:09"]],
  [
    { every: "2 hours", at: [10, 30, 50], from },
    ["2023-01-01T00:10", "2023-01-01T00:30", "2023-01-01T00:50", "2023-01-01T02:10"],
  ],
  [{ every: "3 days", from: "2023-01-29 06:30" }, ["2023-01-29T06:30", "2023-02-01T06:30"]],
  [
    { every: "2 weeks", at: ["tue", "sat", "sun"], from },
    ["2023-01-01T00:00", "2023-01-10T00:00", "2023-01-14T00:00", "2023-01-15T00:00", "2023-01-24T00:00"],
  ],
  [{ every: "month", at: [5, 25], from }, ["2023-01-05T00:00", "2023-01-25T00:00", "2023-02-05T00:00"]],
  [{ every: "1 month", at: [30, 31], from }, ["2023-01-30T00:00", "2023-01-31T00:00", "2023-02-28T00:00"]],
  [{ every: "5 months", from: "2022-10-14" }, ["2023-03-14T00:00", "2023-08-14T00:00", "2024-01-14T00:00"]],
  [{ every: "week" }, ["2023-01-02T00:00", "2023-01-09T00:00"]],
  [{ cron: "15 2 * * thu" }, ["2023-01-05T02:15", "2023-01-12T02:15"]],
  [{ cron: "0 0 L 2 *" }, ["2023-02-28T00:00", "2024-02-29T00:00"]],
  [{ cron: "0 0 29 2 *" }, ["2024-02-29T00:00", "2028-02-29T00:00"]],
  [{ cron: "0 0 4 * mon" }, ["2023-01-02T00:00", "2023-01-04T00:00"]],
])("%j", (schedule, expected) => {
  expect(firings(schedule, "2022-12-31T23:59Z", expected.length)).toEqual(expected);
});

test("fires from `from`, and not at `before`", () => {
  const schedule = { cron: "0 0 * * *", from: "2023-03-01", before: "2023-03-03" };
  expect(firings(schedule, "2020-01-01T00:00Z", 9, "Asia/Tokyo")).toEqual(["2023-02-28T15:00", "2023-03-01T15:00"]);
  expect(nextFiring({}, new Date())).toBeNull();
});

test.each<[object, string, string[]]>([
  [{ cron: "30 2 * * *" }, "2027-03-27T00:00Z", ["2027-03-27T01:30", "2027-03-28T01:30", "2027-03-29T00:30"]],
  [{ cron: "30 2 * * *" }, "2027-10-30T12:00Z", ["2027-10-31T00:30", "2027-11-01T01:30"]],
  [{ every: "day", from: "2020-07-01 02:30" }, "2027-10-30T12:00Z", ["2027-10-31T00:30", "2027-11-01T01:30"]],
  [{ cron: "30 * * * *" }, "2027-10-31T00:00Z", ["2027-10-31T00:30", "2027-10-31T01:30", "2027-10-31T02:30"]],
  [{ cron: "30 * * * *" }, "2027-03-28T00:00Z", ["2027-03-28T00:30", "2027-03-28T01:30", "2027-03-28T02:30"]],
])("%j neither loses nor doubles a firing as Berlin's clocks change after %s", (schedule, after, expected) => {
  expect(firings(schedule, after, expected.length, "Europe/Berlin")).toEqual(expected);
});

test("every firing is at one of the times of day, and knows itself", () => {
  const every = fc.tuple(fc.integer({ min: 1, max: 50 }), fc.constantFrom("minutes", "hours", "days", "weeks"));
  const schedules = fc.oneof(
    every.map((parts) => ({ every: parts.join(" "), from: "2026-06-07 02:20" })),
    fc.tuple(fc.nat(59), fc.nat(23)).map((parts) => ({ cron: `${parts.join(" ")} * * *` })),
  );
  const zones = fc.constantFrom("UTC", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago", "Europe/Berlin");
  const now = Date.parse("2027-01-01");
  fc.assert(
    fc.property(schedules, zones, fc.nat(365 * 24), (options, timeZone, hoursAhead) => {
      const schedule = Schedule.of({ schedule: options, timeZone })!;
      const { hours, minutes } = schedule.timesOfDay(new Date(now));
      const firing = schedule.next(new Date(now + hoursAhead * 3_600_000))!;
      expect(hours).toContain(firing.getUTCHours());
      expect(minutes).toContain(firing.getUTCMinutes());
      expect([schedule.firesAt(firing), schedule.firesAt(new Date(+firing + 1000))]).toEqual([true, false]);
    }),
    { seed: 7, numRuns: 150 },
  );
});

test.each<[object, string]>([
  [{}, "schedule needs either cron or every"],
  [{ cron: "0 2 * * *", every: "day" }, "schedule needs either"],
  [{ cron: "0 0 2 * * *" }, "schedule.cron does not have five fields"],
  [{ cron: "61 2 * * *" }, "schedule.cron has a field"],
  [{ cron: "H 2 * * *" }, "schedule.cron has an H"],
  [{ cron: "0 2 * * *", at: [1] }, "schedule.at is for every"],
  [{ every: "0 days" }, "schedule.every must be minutes"],
  [{ every: "121 months" }, "schedule.every must be at most 120 months"],
  [{ every: "2 days", at: [3] }, "schedule.at means nothing for days"],
  [{ every: "week", at: [3] }, "schedule.at must list weekdays"],
  [{ every: "hour", at: [60] }, "schedule.at must list minutes"],
  [{ every: "day", from: "tomorrow" }, "schedule.from is no time"],
  [{ every: "day", from: "2027-02-01", before: "2027-01-01" }, "schedule would never fire"],
])("%j is refused", async (schedule, message) => {
  expect(await refusalOf({ schedule })).toContain(message);
});

test("only a marker in Amazon S3 can trigger", async () => {
  const startMarker = { name: "ok", trigger: true };
  for (const link of ["in/", { url: "s3://b/in/", endpoint: "https://obs.example.com" }]) {
    expect(await refusalOf({ source: { link, startMarker } })).toContain("trigger needs the events of Amazon S3");
  }
});
