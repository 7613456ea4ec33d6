import type { Job } from "../../lib/job/job.ts";
import { invalid } from "../../lib/job/mistakes.ts";
import { setting } from "./settings.ts";

/** Refuses a trigger that would never fire. */
export function admitTrigger({ source: { link, startMarker } }: Job): void {
  if (!startMarker?.trigger) return;
  const buckets = JSON.parse(setting("FERRYLINE_MARKER_BUCKETS")) as string[];
  if (buckets.some((bucket) => link.url === `s3://${bucket}`)) return;
  const fix = "Name its link in the stack's markerLinks, and deploy.";
  throw invalid("source.startMarker.trigger", `needs the events of ${link.url}, which the stack does not get. ${fix}`);
}
