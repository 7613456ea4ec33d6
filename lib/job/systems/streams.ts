// What a job says about any source that is an ordered log in several partitions.
import * as z from "zod/mini";
import type { Expander } from "../expander.ts";
import type { Job } from "../job.ts";
import { isFileLink } from "../link.ts";
import { invalid } from "../mistakes.ts";
import { choice, defaulted, mustBe, optional, template, wholeNumber } from "../options.ts";

export interface StreamOptions {
  /** In milliseconds since the epoch. */
  from?: number;
  before?: number;
  /** Whether the job says where to begin. */
  hasStart: boolean;
  partitions?: number[];
  onGap: "fail" | "skip";
}

export const numbersOfPartitions = (): z.ZodMiniArray<z.ZodMiniInt> =>
  z.array(wholeNumber(0, 2 ** 31 - 1), mustBe("a list of numbers")).check(z.minLength(1));

type Moment = z.ZodMiniOptional<z.ZodMiniType<string | number>>;

export function streamOptions(): {
  from: Moment;
  before: Moment;
  onGap: z.ZodMiniPrefault<z.ZodMiniLiteral<StreamOptions["onGap"]>>;
} {
  const moment = z.union([template, z.int()], mustBe("a time such as 2027-01-31 12:00:00"));
  return {
    from: optional(moment, "Begins with what arrived at or after this time, in the job's `timeZone`."),
    before: optional(moment, "Ends before what arrived at this time. The default is when the run is planned."),
    onGap: defaulted(
      choice(["fail", "skip"]),
      "fail",
      "What to do when the place at which the job begins, or its last run ended, is gone: fail, or go on with the oldest that is left.",
    ),
  };
}

export async function resolveTimes(
  written: { from?: string | number; before?: string | number },
  key: string,
  expand: Expander,
): Promise<Pick<StreamOptions, "from" | "before">> {
  const bound = async (name: "from" | "before"): Promise<number | undefined> =>
    written[name] === undefined ? undefined : expand.moment(`${key}.${name}`, String(written[name]));
  const [from, before] = [await bound("from"), await bound("before")];
  if ((from ?? -Infinity) >= (before ?? Infinity)) throw invalid(`${key}.from`, "must be earlier than before.");
  return { from, before };
}

/** A job goes on from its last run, unless it names its own start or its destination starts afresh each time. */
export function settleContinuing({ source, destination }: Pick<Job, "source" | "destination">, written: unknown): void {
  if (typeof written === "string") throw invalid("source.onlyNew", "must be true or false for this link.");
  const removes =
    destination.clear === "all" ||
    destination.create === "recreate" ||
    (isFileLink(destination.link) && destination.duplicates === "replace");
  if (written && removes) {
    throw invalid(
      "source.onlyNew",
      "reads nothing twice, so the rows that the destination replaces would be lost. Keep one.",
    );
  }
  const startsAfresh = removes || destination.clear !== "none" || destination.requireEmpty;
  if (written ?? !(startsAfresh || (source.own as StreamOptions).hasStart)) source.onlyNew = "unchanged";
}
