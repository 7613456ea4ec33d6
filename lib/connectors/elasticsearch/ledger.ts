// What a load keeps in the run's journal, and the versions that mark its documents.
import type { Journal, Receipt } from "../../contracts/destination.ts";

/** More than a run's attempts, and than anyone's updates to its documents meanwhile. */
const VERSIONS_PER_RUN = 100_000;

/** Said of a document whose version is above the run's. */
export const NEWER = "has a higher version, from a run that started later or from another writer";

/** Some of the ids that an attempt may have used, for rows with no key. Noted before any is sent. */
export interface Reservation {
  attempt: string;
  table: number;
  from: number;
  to: number;
}

/** An attempt that must tell its own documents from those of other attempts. Its place among these is its version. */
export interface Turn {
  attempt: string;
  generation: number;
  sequence: number;
}

export type Output = { attempt: string };

interface Entry {
  prepared?: true;
  reserved?: Reservation;
  turn?: Turn;
  receipt?: Receipt<Output> & { generation: number };
  /** The attempts that are published. */
  winners?: string[];
}

export class Ledger {
  readonly #journal: Journal;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  add(entry: Entry): Promise<void> {
    return this.#journal.add(entry);
  }

  async all<Name extends keyof Entry>(name: Name): Promise<NonNullable<Entry[Name]>[]> {
    const entries = (await this.#journal.entries()) as Entry[];
    return entries.map((entry) => entry[name]).filter((value) => value !== undefined);
  }
}

/**
 * Documents get the run's start, in microseconds, as an external version. So a retry knows its own documents, a late
 * worker cannot write over a newer run's, and clearing can delete just what is older.
 */
export function firstVersion(runId: string): number {
  const time = runId.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)-(\d{3}).*/, "$1-$2-$3T$4:$5:$6.$7Z");
  return Date.parse(time) * 1000;
}

export function isOwnVersion(version: number, first: number): boolean {
  return version >= first && version < first + VERSIONS_PER_RUN;
}
