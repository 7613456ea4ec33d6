import type { Job, Link, SecretName, SecretReference } from "../job/job.ts";
import type { Destination, Journal } from "./destination.ts";
import type { FileStore } from "./file-store.ts";
import type { ReadBack } from "./read-back.ts";
import type { Memory, Source } from "./source.ts";

/** A link with its credentials looked up. It lives in memory only. */
export interface OpenLink extends Link {
  credentials: Partial<Record<"user" | "password" | SecretName, string>>;
  /** Looks up a key that the job refers to. */
  readKey?(reference: SecretReference): Promise<string>;
}

/** Opens another of the job's links. */
export type OpenFiles = (link: Link) => Promise<FileStore>;

/** What each system's `connector.ts` exports as `connector`. No call connects. */
export interface Connector {
  source(link: OpenLink, job: Job, memory: Memory, openFiles?: OpenFiles): Source;
  destination(link: OpenLink, job: Job, journal: Journal, openFiles?: OpenFiles): Destination;
  /** The job's destination, to be read. */
  readBack(link: OpenLink, job: Job, openFiles?: OpenFiles): Promise<ReadBack>;
  /** For a system that keeps files. */
  files?(link: OpenLink): FileStore;
}
