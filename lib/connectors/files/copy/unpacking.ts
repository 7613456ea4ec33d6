import { createHash } from "node:crypto";
import type { IncomingFile } from "../../../contracts/copy.ts";
import { FerrylineError, toFailure } from "../../../contracts/errors.ts";
import type { Archive, ArchiveEntry, PackedFile } from "../../../formats/archives/archive.ts";
import { gunzipped } from "../../../formats/archives/gzip.ts";
import { readThrough } from "../../../formats/blocks.ts";
import type { Job } from "../../../job/job.ts";
import { climbs, nameOfEntry, Names, packingOf } from "./naming.ts";

/** Any file may unpack to this much, whatever its ratio. */
const HARMLESS_BYTES = 64 * 1024 * 1024;
const DEFAULT_RATIO = 200;
const GREATEST_GZIP_RATIO = 1032;

const confirmed = (): Promise<void> => Promise.resolve();

export function gunzippedFile(job: Job, file: IncomingFile): IncomingFile {
  const { place, name } = file;
  const sizeAtMost = Math.min(file.size! * GREATEST_GZIP_RATIO, mostBytesOf(job, file));
  return {
    place,
    name,
    sizeAtMost,
    seekable: false,
    read: () => gunzipped(packed(job, file, true)),
    confirm: confirmed,
  };
}

/** No entry is given of an archive that fails its sidecar, or that has a name which is not safe. */
export async function openArchive(
  job: Job,
  file: IncomingFile,
  name: string,
): Promise<{ files: IncomingFile[]; close(): Promise<void> }> {
  let archive: Archive | undefined;
  const close = async (): Promise<void> => archive?.close();
  try {
    if (packingOf(job, name) === "tar.gz") {
      archive = await (await import("../../../formats/archives/tar.ts")).openTarGz(packed(job, file, true));
    } else {
      // A zip file's directory is at its end, and is read out of order.
      if (job.source.md5Suffix !== undefined) await readThrough(packed(job, file, true).read(0));
      archive = await (await import("../../../formats/archives/zip.ts")).openZip(packed(job, file, false));
    }
    const names = new Names();
    return { files: archive.entries.map((entry) => entryFile(job, file.place, name, entry, names)), close };
  } catch (error) {
    await close();
    const { kind, message } = toFailure(error);
    if (kind !== "data") throw error;
    return { files: [{ ...file, failure: message }], close };
  }
}

function entryFile(
  job: Job,
  archivePlace: string,
  archiveName: string,
  entry: ArchiveEntry,
  names: Names,
): IncomingFile {
  const place = `${archivePlace}!/${entry.name}`;
  if (climbs(entry.name) || /^([/\\]|[a-z]:[/\\])/i.test(entry.name)) {
    const problem = `has the entry ${entry.name}, which leads out of the destination`;
    throw new FerrylineError("data", `${archivePlace} ${problem}. Nothing of it was unpacked.`);
  }
  const name = nameOfEntry(job, archiveName, entry.name);
  names.take(name, place);
  const failure = entry.oddity && `${place} is ${entry.oddity}, which cannot be copied. Pack the archive without it.`;
  return { place, name, size: entry.size, seekable: false, failure, read: () => entry.read(), confirm: confirmed };
}

function mostBytesOf({ source }: Job, { size }: IncomingFile): number {
  return Math.max(HARMLESS_BYTES, (source.maxUnpackRatio ?? DEFAULT_RATIO) * size!);
}

/** With `isWhole`, every read is from the start, and ends with the check of the sidecar. */
function packed(job: Job, file: IncomingFile, isWhole: boolean): PackedFile {
  const { source } = job;
  const ratio = source.maxUnpackRatio ?? DEFAULT_RATIO;
  return {
    place: file.place,
    size: file.size!,
    isSeekable: file.seekable,
    async *read(start) {
      const md5 = isWhole && source.md5Suffix !== undefined ? createHash("md5") : undefined;
      for await (const chunk of file.read(start)) {
        md5?.update(chunk);
        yield chunk;
      }
      if (md5) await file.confirm(md5.digest("hex"));
    },
    limit(bytes) {
      if (bytes <= mostBytesOf(job, file)) return;
      const fix = "If it can be trusted, raise source.maxUnpackRatio.";
      throw new FerrylineError("data", `${file.place} unpacks to more than ${ratio} times its size. ${fix}`);
    },
  };
}
