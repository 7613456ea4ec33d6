import { lookup } from "mrmime";
import type { IncomingFile } from "../../../contracts/copy.ts";
import type { Job } from "../../../job/job.ts";

/** What is safe in a header. */
const PRINTABLE = /^[\x20-\x7e]{1,255}$/;

/** The source's, or else what the name suggests. */
export function contentTypeOf({ destination }: Job, { contentType, name }: IncomingFile): string | undefined {
  if (destination.copyContentType === false || destination.encrypt) return undefined;
  if (destination.compression === "gzip") return "application/gzip";
  if (contentType !== undefined && PRINTABLE.test(contentType)) return contentType;
  // A name such as "constructor" finds what is no text.
  const guess: unknown = name.includes(".") ? lookup(name) : undefined;
  return typeof guess === "string" ? guess : undefined;
}
