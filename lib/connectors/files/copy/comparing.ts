import type { Digest, IncomingFile, Proof } from "../../../contracts/copy.ts";
import { FerrylineError, toFailure } from "../../../contracts/errors.ts";
import type { FileInfo, FileStore } from "../../../contracts/file-store.ts";
import type { Coding } from "./coding.ts";
import { digestOf, type Pausing, type SavedHash } from "./md5.ts";

/** How far a comparison has come. Plain JSON. */
export interface Comparing {
  existing: FileInfo;
  source?: Digest | SavedHash;
  destination?: SavedHash;
}

export interface Compared {
  source: Digest;
  /** Text says why the file's content cannot be had. */
  destination: Digest | string;
  proof: Proof;
}

export interface CompareOptions {
  store: FileStore;
  coding: Coding;
  /** The existing file's address. */
  place: string;
  pausing: Pausing | undefined;
  /** Whether the store's word for an MD5 spares reading the file. */
  trustsStore: boolean;
}

/** Hashes a file's content at the source, and then at the destination. */
export async function compare(
  file: IncomingFile,
  from: Comparing,
  { store, coding, place, pausing, trustsStore }: CompareOptions,
): Promise<Compared | Comparing> {
  const { existing } = from;
  let { source } = from;
  if (!source || "state" in source) {
    source = await digestOf((start) => file.read(start), pausing, source);
    if ("state" in source) return { existing, source };
    await file.confirm(source.md5);
  }
  // Some servers give ETags that only look like MD5s, so only a match counts.
  if (trustsStore && coding.isPlain && existing.md5 === source.md5) {
    return { source, destination: source, proof: "server-md5" };
  }
  try {
    const read = (start: number): AsyncIterable<Buffer> => coding.decode(store, existing, place, start);
    const destination = await digestOf(read, coding.gzips ? undefined : pausing, from.destination);
    return "state" in destination ? { existing, source, destination } : { source, destination, proof: "read-back" };
  } catch (error) {
    const { kind, message } = toFailure(error);
    if (kind === "data") return { source, destination: message, proof: "read-back" };
    // A twin of this attempt may be replacing it.
    throw kind === "redo" ? new FerrylineError("transient", message) : error;
  }
}
