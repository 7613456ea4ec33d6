// Which runs led to a marker, so that jobs do not start each other for ever.
import { markerPath } from "../../connectors/files/layout.ts";
import type { SavedJob } from "../../contracts/catalogue.ts";
import type { JobFile } from "../../job/schema.ts";
import type { RunRecord } from "../../store/records.ts";
import type { RunStore } from "../../store/run-store.ts";
import type { Arrival } from "./markers.ts";

/** For a success marker that an earlier run wrote as the next one began, and for clocks that differ. */
const EARLIER_RUNS_LOOKED_AT = 2;
const CLOCK_SLACK_MILLISECONDS = 5000;

/** The jobs whose runs led to this object, first to last. Empty for one that is no triggered job's success marker. */
export async function chainBehind(store: RunStore, triggered: SavedJob[], arrival: Arrival): Promise<string[]> {
  for (const { name, document } of triggered) {
    if ((document as JobFile).destination.successMarker === undefined) continue;
    for await (const { record, slot } of possibleWriters(store, name, arrival)) {
      // What is written there after the run has ended is someone else's.
      const endedAt = Date.parse((await store.run(record.runId).outcome(slot))?.endedAt ?? "") || Infinity;
      if (arrival.time.getTime() <= endedAt + CLOCK_SLACK_MILLISECONDS) return [...(record.trigger?.chain ?? []), name];
    }
  }
  return [];
}

export async function isOwnMarker(store: RunStore, jobName: string, arrival: Arrival): Promise<boolean> {
  return !(await possibleWriters(store, jobName, arrival).next()).done;
}

/** Of the runs that may have been under way when the object was written, those whose success marker it is. */
async function* possibleWriters(
  store: RunStore,
  jobName: string,
  { bucket, key, time }: Arrival,
): AsyncGenerator<{ record: RunRecord; slot: number }> {
  const slots = store.slotsOf(jobName);
  for (let index = (await slots.length()) - 1, earlier = 0; index >= 0 && earlier < EARLIER_RUNS_LOOKED_AT; index--) {
    const { runId, slot, claimedAt, driver } = await slots.at(index).require();
    const record = await store.run(runId).record.get();
    if (record?.job.destination.link.url === `s3://${bucket}` && markerPath(record.job) === key) yield { record, slot };
    if (driver !== null && Date.parse(claimedAt) < time.getTime()) earlier++;
  }
}
