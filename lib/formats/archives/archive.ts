import { FerrylineError } from "../../contracts/errors.ts";

const MOST_ENTRIES = 200_000;

export interface PackedFile {
  place: string;
  size: number;
  isSeekable: boolean;
  read(start: number): AsyncIterable<Buffer>;
  /** Throws once this many bytes are more than the file may unpack to. */
  limit(unpackedBytes: number): void;
}

export interface ArchiveEntry {
  /** As the archive has it, and so not to be trusted. */
  name: string;
  size: number;
  /** What it is, when that is nothing that can be copied: "a symbolic link". */
  oddity?: string;
  read(): AsyncIterable<Buffer>;
}

/** Folders are left out. */
export interface Archive {
  entries: ArchiveEntry[];
  close(): Promise<void>;
}

export function limitEntries(place: string, count: number): void {
  if (count <= MOST_ENTRIES) return;
  throw new FerrylineError("data", `${place} has more than ${MOST_ENTRIES} entries. Pack them in several archives.`);
}

/** An error that is no store's is the archive's fault. */
export function damaged(place: string, error: unknown): Error {
  if (error instanceof FerrylineError) return error;
  const cause = error instanceof Error ? error.message.replace(/\.$/, "") : String(error);
  return new FerrylineError("data", `Cannot unpack ${place}: ${cause}. It is damaged or cut short; deliver it again.`);
}
