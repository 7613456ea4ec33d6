import type { Hold, Position } from "./source.ts";

/** What a table stands for in a byte-for-byte copy. Plain JSON. */
export interface FileSet {
  /** At least this many, unless `exact`. An archive counts as one. */
  count: number;
  exact: boolean;
  /** The addresses of the files and folders that the job names. */
  roots: string[];
  /** True when the job names one file, and it is no archive. */
  single: boolean;
  /** True when two files may get the same name. */
  mayClash: boolean;
  /** What the first few are called at the destination. */
  firstNames: string[];
}

/** One file on its way, decrypted and unpacked. */
export interface IncomingFile {
  /** Its address. That of an archive's entry is the archive's, "!/", and the entry's name. */
  place: string;
  /** Its path below the destination's folder. */
  name: string;
  /** Absent when only reading tells. Then `sizeAtMost` is set. */
  size?: number;
  sizeAtMost?: number;
  /** True when a read may start anywhere. */
  seekable: boolean;
  /** Why it cannot be copied, where that is known before it is read. */
  failure?: string;
  /** Set by the time that a read gives its first chunk, if ever. */
  contentType?: string;
  /** Throws `data` when this file is at fault: it changed, vanished, ends early, or is not what it claims to be. */
  read(start: number): AsyncIterable<Buffer>;
  /** Throws `data` unless this MD5 of the content is the one that the source expects. */
  confirm(md5: string): Promise<void>;
}

/** Some plain files, or the entries of one archive. The same split gives the same batches every time. */
export interface FileBatch {
  files: IncomingFile[];
  /** Only the batch's end is a safe place to stop. */
  unbroken: boolean;
  isLast: boolean;
}

export interface BatchOptions {
  /** How many of the split's batches to leave out. */
  skip: number;
  hold?: Hold;
  /** Awaited for each chunk that comes from the store. */
  onRead: (bytes: number) => Promise<void>;
}

/**
 * How the destination's bytes are known to be the source's.
 * - `server-md5`: the server compared them with their MD5, or vouches for that MD5.
 * - `server-parts`: the server compared each part with its checksum.
 * - `read-back`: they were read again and hashed.
 */
export type Proof = "server-md5" | "server-parts" | "read-back";

/** What became of one file. `bytes` and `md5` are of its content: decrypted, unpacked, and not yet compressed or encrypted. */
export type FileRecord = { source: string; destination: string } & (
  | { outcome: "written" | "skipped"; bytes: number; md5: string; verified: Proof }
  | { outcome: "failed"; reason: string }
);

export interface Digest {
  bytes: number;
  md5: string;
}

export interface FileComparison {
  path: string;
  /** Absent when the destination has no such file. Text says why its content cannot be had. */
  found?: { source: Digest; destination: Digest | string };
}

/** Work on one file: its result, or where a later call goes on. */
export type FileStep<Result> = { result: Result } | { from: Position };

export interface ReceiverOptions {
  /** Asked at each safe place inside a file. */
  isTimeToStop: () => boolean;
  /** A larger file may be left halfway. */
  pauseAboveBytes: number;
  signal: AbortSignal;
}

/**
 * Gives what the run first saw at the destination for one batch: `look` is called only if nothing is stored yet. Throws
 * if the run is over once that is known, so that what it gives is older than anything that a newer run wrote.
 */
export type FirstSight = <Sight>(look: () => Promise<Sight>) => Promise<Sight>;

/** One attempt's way into a destination of files. */
export interface FileReceiver {
  readonly filesAtOnce: number;
  /** Comes before `copy`, for each batch. */
  admit(files: IncomingFile[], firstSight: FirstSight): Promise<void>;
  /** Shows the file whole, or not at all. Its record is the same whichever attempt did the writing. */
  copy(file: IncomingFile, from?: Position): Promise<FileStep<FileRecord>>;
  /** Reads both ends, and writes nothing. Undefined for a file that a copy leaves out. */
  compare(file: IncomingFile, from?: Position): Promise<FileStep<FileComparison | undefined>>;
  /** After an attempt that went well. It spares `discard` from looking for what the attempt left. */
  finish(): Promise<void>;
}

/** A slice's files, as its receipt counts them. */
export interface FileTally {
  written: number;
  skipped: number;
  failed: number;
  /** Where the run store has their records. Each attempt has its own name. */
  records: { name: string; chunks: number };
}
