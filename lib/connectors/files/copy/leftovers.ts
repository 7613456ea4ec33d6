import { randomUUID } from "node:crypto";
import type { Journal } from "../../../contracts/destination.ts";
import type { FileStore, Upload } from "../../../contracts/file-store.ts";
import { mapConcurrently } from "../concurrently.ts";
import { isFolder } from "../folders.ts";

/** An attempt that `began` and never `ended` may have left anything; one that did, only what it has `kept`. */
type Note = { attempt: string } & ({ began: true } | { opened: Upload } | { ended: true; kept?: Upload });

/** What one attempt at a slice tells the journal, so that `discard` can clean up after it. Not a note for each file. */
export class Trail {
  readonly #journal: Journal;
  readonly #attempt = randomUUID();
  #began: Promise<void> | undefined;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** Before the first temporary file. */
  begin(): Promise<void> {
    return (this.#began ??= this.#add({ attempt: this.#attempt, began: true }));
  }

  note(upload: Upload): Promise<void> {
    this.#began ??= Promise.resolve();
    return this.#add({ attempt: this.#attempt, opened: upload });
  }

  async end(kept: Upload | undefined): Promise<void> {
    if (!this.#began) return;
    await this.#add({ attempt: this.#attempt, ended: true, kept: kept && { path: kept.path, id: kept.id } });
  }

  #add(note: Note): Promise<void> {
    return this.#journal.add(note);
  }
}

/**
 * Whether the uploads of a copy to this path are found by their owner's name, and so need no note each. That of a file
 * which the job names is noted: it lies wherever a link of that name leads, and its folder may be huge.
 */
export function isSwept(store: FileStore, path: string): boolean {
  return store.sweep !== undefined && isFolder(path);
}

export async function removeLeftovers(store: FileStore, journal: Journal, path: string, owner: string): Promise<void> {
  const notes = (await journal.entries()).filter((entry) => "attempt" in (entry as object)) as Note[];
  const ended = new Set(notes.flatMap((note) => ("ended" in note ? note.attempt : [])));
  const broken = notes.filter(({ attempt }) => !ended.has(attempt));
  const uploads = [
    ...broken.flatMap((note) => ("opened" in note ? note.opened : [])),
    ...notes.flatMap((note) => ("ended" in note ? (note.kept ?? []) : [])),
  ];
  await mapConcurrently(uploads, (upload) => store.abort(upload));
  if (broken.length > 0 && isSwept(store, path)) await store.sweep!(path, owner);
}
