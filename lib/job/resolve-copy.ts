import type { DestinationOptions, Job, SourceOptions } from "./job.ts";
import { invalid } from "./mistakes.ts";
import { keyReference } from "./resolve-converter.ts";
import type { ParsedJob } from "./schema.ts";

const ONLY_COPIES = "is for files that are copied byte for byte, and this job moves rows.";

/** Adds the options about files as such, once it is known whether the job copies bytes. */
export function resolveFileOptions({ source, destination, throttle }: Job, parsed: ParsedJob): void {
  const { md5Suffix, decrypt, unpack, maxUnpackRatio } = parsed.source;
  const { flatten, copyContentType, encrypt, kmsKey, duplicates } = parsed.destination;
  const isCopy = source.format === "binary";
  Object.assign(source, {
    md5Suffix,
    decrypt: decrypt && { key: keyReference("source.decrypt", decrypt), iv: decrypt.iv },
    unpack: unpack && [unpack].flat(),
    maxUnpackRatio,
  } satisfies Partial<SourceOptions>);
  Object.assign(destination, {
    flatten,
    copyContentType,
    encrypt: encrypt && { key: keyReference("destination.encrypt", encrypt) },
    kmsKey,
    duplicates: isCopy ? (duplicates ?? "replace") : destination.duplicates,
  } satisfies Partial<DestinationOptions>);

  if (kmsKey !== undefined && !destination.link.url.startsWith("s3:")) {
    throw invalid("destination.kmsKey", "is for S3. Remove it, or use destination.encrypt.");
  }
  if (maxUnpackRatio !== undefined && !unpack) throw invalid("source.maxUnpackRatio", "needs source.unpack.");
  if (isCopy) {
    if (duplicates === "append") {
      throw invalid(
        "destination.duplicates",
        "cannot be append in a copy of files. Use replace, skip or abandon (with copy, --replace or --skip).",
      );
    }
    if ((source.compression ?? "none") !== "none") {
      throw invalid("source.compression", "is about rows. To unpack files as they are copied, use source.unpack.");
    }
    if (!["none", "gzip", undefined].includes(destination.compression)) {
      throw invalid("destination.compression", "can only be gzip or none in a copy of files.");
    }
    if (destination.table !== undefined) throw invalid("destination.table", "means nothing in a copy of files.");
    if (throttle.rowsPerSecond !== undefined) {
      throw invalid("throttle.rowsPerSecond", "means nothing in a copy of files. Use megabytesPerSecond.");
    }
    return;
  }
  if (duplicates === "skip") {
    throw invalid("destination.duplicates", "can be skip only in a copy of files. Use abandon, replace or append.");
  }
  if (unpack) throw invalid("source.unpack", `${ONLY_COPIES} Use source.compression, or unpack the files first.`);
  if (flatten !== undefined) throw invalid("destination.flatten", `${ONLY_COPIES} Remove it.`);
  if (copyContentType !== undefined) throw invalid("destination.copyContentType", `${ONLY_COPIES} Remove it.`);
}
