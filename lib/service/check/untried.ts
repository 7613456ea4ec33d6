import type { Finding } from "../../contracts/check.ts";
import type { Job, Link } from "../../job/job.ts";
import { systemOf } from "../../job/systems/systems.ts";

/** A warning for each system of the job whose connector has never met a real server. */
export function untriedSystems(job: Job): Finding[] {
  const links: [Finding["about"], Link][] = [
    ["source", job.source.link],
    ["destination", job.destination.link],
    ...Object.values(job.lookups).map(({ source }): ["lookup", Link] => ["lookup", source.link]),
  ];
  return links.flatMap(([about, link]): Finding[] => {
    const system = systemOf(link);
    if (!system?.untried) return [];
    const message = `The ${system.title} connector has not yet run against a live server. Try the job on a copy first, and verify the result.`;
    return [{ status: "warning", about, message }];
  });
}
