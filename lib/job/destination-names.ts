import type { ResolvedLink } from "./resolve-link.ts";
import type { JobFile } from "./schema.ts";

/**
 * What tells whether two runs of a job load the same destination: they then have one of these in common. The place is
 * taken as it is written, so that a folder for each day is one destination. A saved link may move to another host.
 */
export function destinationNames(
  { source, destination, links = {} }: JobFile,
  { link, writtenBase }: ResolvedLink,
): string[] {
  const folders = `${writtenBase}/${destination.path ?? ""}`.split("/").filter((step) => step !== "" && step !== ".");
  const place = [folders.join("/"), destination.table ?? source.table, destination.rename];
  const server = [link.url.replace(/\/\/[^/]*@/, "//"), link.endpoint];
  const isSaved = link.name !== undefined && !Object.hasOwn(links, link.name);
  return [server, ...(isSaved ? [link.name] : [])].map((holder) => JSON.stringify([holder, ...place]));
}
