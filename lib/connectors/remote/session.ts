import type { FileInfo, ReadRange } from "../../contracts/file-store.ts";
import type { FolderEntry } from "../files/walk.ts";

export interface Facts extends Omit<FileInfo, "path"> {
  permissions?: number;
}

/** With no version, of whatever is there. */
export type Span = Pick<ReadRange, "start" | "end"> & { version?: string };

export interface WriteRequest {
  /** Where the data goes, with all other bytes kept. Only at 0 is the file made. Absent for a file written once. */
  at?: number;
  permissions?: number;
  bufferBytes?: number;
}

/**
 * The few operations of a server with real folders, from which `RemoteStore` makes a file store. A session connects on
 * first use and again after a loss. Its errors are classified, and those of the data that it writes pass unchanged.
 */
export interface Session {
  readonly requestsAtOnce: number;
  /** Whether `write` takes `at`. */
  readonly writesInPlace: boolean;
  /** Whether a rename that may not overwrite is refused by the server itself. */
  readonly guardsRenames: boolean;

  /** The path as messages name it. */
  place(path: string): string;
  address(path: string): Promise<string>;
  /** Beyond what no store with real folders can take. */
  objectionTo?(path: string): string | undefined;

  /** A missing folder is empty. */
  entries(folder: string): Promise<FolderEntry[]>;
  /** A server that cannot tell a folder from a missing file answers undefined for it. */
  stat(path: string): Promise<Facts | "folder" | undefined>;
  read(path: string, range: Span): AsyncIterable<Buffer>;

  /** A new file's folder is made if need be. Answers undefined when a file that should exist does not. */
  write(path: string, data: AsyncIterable<Buffer>, request: WriteRequest): Promise<Facts | undefined>;
  /** May refuse to overwrite even when asked to. */
  rename(from: string, to: string, overwrite: boolean): Promise<void>;
  /** A missing file counts as removed. */
  remove(path: string): Promise<void>;

  /** Interrupts what is under way. The session can be used again. */
  close(): void;
}
