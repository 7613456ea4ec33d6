import { randomUUID } from "node:crypto";
import { FerrylineError } from "../contracts/errors.ts";
import type { FileStore } from "../contracts/file-store.ts";
import { clearFolder } from "./listing.ts";

/** Bulky files that a run needs only while it is under way. */
export class Scratch {
  readonly #files: FileStore;
  readonly #folder: string;

  constructor(files: FileStore, runId: string) {
    this.#files = files;
    this.#folder = `scratch/${runId}/`;
  }

  /** Answers its path in the run store. */
  async add(bytes: Buffer): Promise<string> {
    const path = this.#folder + randomUUID();
    await this.#files.put(path, bytes, "replace");
    return path;
  }

  async get(path: string): Promise<Buffer> {
    const bytes = await this.#files.get(path);
    if (!bytes) throw scratchLost();
    return bytes;
  }

  clear(): Promise<void> {
    return clearFolder(this.#files, this.#folder);
  }
}

export function scratchLost(): FerrylineError {
  return new FerrylineError("redo", "A working file of the run was removed from the run store.");
}
