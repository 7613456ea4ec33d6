import { randomUUID } from "node:crypto";
import { FerrylineError } from "../contracts/errors.ts";
import type { FileStore } from "../contracts/file-store.ts";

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

  async clear(): Promise<void> {
    const paths: string[] = [];
    for await (const { path } of this.#files.list(this.#folder)) paths.push(path);
    if (paths.length > 0) await this.#files.remove(paths);
  }
}

export function scratchLost(): FerrylineError {
  return new FerrylineError("redo", "A working file of the run was removed from the run store.");
}
