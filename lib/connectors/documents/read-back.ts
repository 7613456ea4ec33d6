import type { Load, Target } from "../../contracts/destination.ts";
import type { CopyRequest, ReadBack } from "../../contracts/read-back.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import type { Source } from "../../contracts/source.ts";
import type { Job } from "../../job/job.ts";

/** The job with nothing that only a load would mind. */
export function asForReading(job: Job): Job {
  return { ...job, destination: { ...job.destination, create: "if-missing", requireEmpty: false } };
}

/** Reads a destination through its system's source. Documents name no columns, so those are the load's own. */
export function readBackThrough(
  source: Source,
  design: ReadBack["design"],
  describe: (target: Target, columns: Column[], request: CopyRequest) => Promise<Table | undefined>,
): ReadBack {
  return {
    design,
    describe({ targets }: Load, request: CopyRequest) {
      const target = targets[request.table]!;
      const columns = target.columns.filter((column) => column !== null && request.columns.includes(column.name));
      return describe(target, columns as Column[], request);
    },
    hold: source.hold?.bind(source),
    renew: source.renew?.bind(source),
    release: source.release?.bind(source),
    splits: source.splits.bind(source),
    read: source.read.bind(source),
    close: source.close.bind(source),
  };
}
