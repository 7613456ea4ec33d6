import type { FileStore } from "../contracts/file-store.ts";
import { Entry, Sequence } from "./entry.ts";

export abstract class Folder {
  protected readonly files: FileStore;
  protected readonly path: string;

  constructor(files: FileStore, path: string) {
    this.files = files;
    this.path = path;
  }

  protected entry<T>(name: string): Entry<T> {
    return new Entry(this.files, `${this.path}${name}.json`);
  }

  protected sequence<T>(name: string): Sequence<T> {
    return new Sequence(this.files, `${this.path}${name}-`);
  }
}
