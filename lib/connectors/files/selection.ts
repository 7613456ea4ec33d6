import picomatch from "picomatch";
import { FerrylineError } from "../../contracts/errors.ts";
import type { FileInfo, FileStore } from "../../contracts/file-store.ts";
import type { SourceOptions } from "../../job/job.ts";
import { folderOf, isFolder, namesFolder } from "./folders.ts";
import { comparePaths } from "./paths.ts";

export type SelectionOptions = Pick<SourceOptions, "path" | "files">;

/** Plain JSON. */
export interface SelectionPosition {
  /** Which of the source's paths. */
  root: number;
  after: string;
}

export interface SelectedFile {
  file: FileInfo;
  /** Its path below the folder that the job named, or its last name where the job named the file. */
  name: string;
  /** Going on from here gives exactly the files that follow this one. */
  next: SelectionPosition;
}

/**
 * The files that a source takes, hidden and empty ones included. They come in the same order every time, and none is
 * kept, so there may be any number of them.
 */
export class Selection {
  /** The files and folders that the job names. */
  readonly roots: string[];
  readonly #store: FileStore;
  readonly #isWanted: (name: string) => boolean;

  constructor(store: FileStore, { path = "", files = [] }: SelectionOptions) {
    this.roots = [path];
    this.#store = store;
    this.#isWanted = matcherOf(files);
  }

  /** False where two files may have the same `name`. */
  get namesDiffer(): boolean {
    return this.roots.length === 1;
  }

  /** Throws when a file that the job names is missing. */
  async *files(from?: SelectionPosition): AsyncIterable<SelectedFile> {
    for (let root = from?.root ?? 0; root < this.roots.length; root++) {
      const path = this.roots[root]!;
      const after = root === from?.root ? from.after : undefined;
      const files = isFolder(path) ? this.#below(path, after) : after === undefined ? [await this.#named(path)] : [];
      for await (const file of files) {
        yield { file, name: file.path.slice(folderOf(path).length), next: { root, after: file.path } };
      }
    }
  }

  async *#below(folder: string, after: string | undefined): AsyncIterable<FileInfo> {
    let last = after;
    for await (const file of this.#store.list(folder, { after })) {
      // Going on after a path would then lose files, or take them twice.
      if (last !== undefined && comparePaths(file.path, last) <= 0) throw unordered(await this.#store.address(folder));
      last = file.path;
      if (this.#isWanted(file.path.slice(folder.length))) yield file;
    }
  }

  async #named(path: string): Promise<FileInfo> {
    const file = await this.#store.stat(path);
    if (file) return file;
    const address = await this.#store.address(path);
    const message = (await namesFolder(this.#store, path))
      ? `${address} is a folder, not a file. End the path in "/" to read its files.`
      : `The file ${address} does not exist. Check the path.`;
    throw new FerrylineError("refused", message);
  }
}

function unordered(address: string): FerrylineError {
  return new FerrylineError(
    "refused",
    `${address} does not list its files in order, as a directory bucket does not. Read from a general purpose bucket.`,
  );
}

export interface RowFiles {
  files: FileInfo[];
  /** Files with content that were left out for being hidden, by their names below the folder. */
  hidden: string[];
}

/** The files of a folder that hold rows. */
export async function selectFiles(store: FileStore, folder: string, wildcards?: string[]): Promise<RowFiles> {
  const found: RowFiles = { files: [], hidden: [] };
  for await (const { file, name } of new Selection(store, { path: folder, files: wildcards }).files()) {
    if (file.size === 0) continue;
    if (/(^|\/)\./.test(name)) found.hidden.push(name);
    else found.files.push(file);
  }
  return found;
}

/** A wildcard with no "/" matches a name in any sub-folder. One that starts with "!" leaves files out. */
function matcherOf(wildcards: string[]): (name: string) => boolean {
  if (wildcards.length === 0) return () => true;
  const anyOf = (patterns: string[]): ((name: string) => boolean) =>
    picomatch(
      patterns.map((pattern) => (pattern.includes("/") ? pattern : `**/${pattern}`)),
      { dot: true },
    );
  const included = wildcards.filter((pattern) => !pattern.startsWith("!"));
  const isIncluded = anyOf(included);
  const isExcluded = anyOf(wildcards.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1)));
  return (name) => (included.length === 0 || isIncluded(name)) && !isExcluded(name);
}
