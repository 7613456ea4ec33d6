import { NoRecordsError, NothingToDo } from "../contracts/errors.ts";
import type { Table } from "../contracts/schema.ts";
import type { Source } from "../contracts/source.ts";
import type { Job } from "../job/job.ts";

/** A job that only adds rows to a table is done when its source has none. Any other needs columns to do its work. */
export async function describeSource({ destination, verification }: Job, source: Source): Promise<Table[]> {
  try {
    return await source.describe();
  } catch (error) {
    const { path, clear, create, after } = destination;
    const onlyAdds = path === undefined && clear === "none" && create !== "recreate" && after.length === 0;
    throw error instanceof NoRecordsError && onlyAdds && !verification ? new NothingToDo(error.message) : error;
  }
}
