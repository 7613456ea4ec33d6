import { FerrylineError } from "../../contracts/errors.ts";
import type { FileInfo, ListOptions } from "../../contracts/file-store.ts";
import { comparePaths } from "./paths.ts";
import { isTemporary, ownerOf } from "./temporary.ts";

/** One thing in a folder. */
export interface FolderEntry {
  /** A folder's ends in "/". A link to a folder is no folder: it could lead in a circle. */
  name: string;
  /** For a file. Called only when its turn comes, and answers undefined for what turns out to be none. */
  describe?: () => Omit<FileInfo, "path"> | undefined | Promise<Omit<FileInfo, "path"> | undefined>;
}

/** What lies directly in a folder, in any order. A missing folder is empty. */
export type ReadFolder = (folder: string) => Promise<FolderEntry[]>;

/** `FileStore.list` for a store with real folders. */
export async function* walk(read: ReadFolder, folder: string, options: ListOptions = {}): AsyncIterable<FileInfo> {
  const { shallow, enters, after } = options;
  const isAhead = (path: string): boolean =>
    after === undefined || comparePaths(path, after) > 0 || (path.endsWith("/") && after.startsWith(path));
  // With their final "/", folders sort just where their files' paths do.
  const entries = (await entriesOf(read, folder))
    .filter(({ name }) => isAhead(folder + name))
    .sort((a, b) => comparePaths(a.name, b.name));
  for (const { name, describe } of entries) {
    const path = folder + name;
    if (name.endsWith("/")) {
      if (shallow) options.onFolder?.(path);
      else if (enters?.(path) ?? true) yield* walk(read, path, options);
    } else if (!isTemporary(name)) {
      const file = await describe?.();
      if (file) yield { path, ...file };
      else options.onOddity?.(path);
    }
  }
}

/** The paths that `FileStore.sweep` removes. A folder that cannot be listed was not written to. */
export async function temporariesOf(read: ReadFolder, folder: string, owner: string): Promise<string[]> {
  const entries = await entriesOf(read, folder).catch((error: unknown) => {
    if (error instanceof FerrylineError && error.kind === "refused") return [];
    throw error;
  });
  const found = [];
  for (const { name } of entries) {
    if (name.endsWith("/")) found.push(...(await temporariesOf(read, folder + name, owner)));
    else if (ownerOf(name) === owner) found.push(folder + name);
  }
  return found;
}

async function entriesOf(read: ReadFolder, folder: string): Promise<FolderEntry[]> {
  const entries = (await read(folder)).filter(({ name }) => !/^\.\.?\/?$/.test(name));
  const odd = entries.find(({ name }) => !/^[^/]+\/?$/.test(name));
  if (odd)
    throw new FerrylineError("refused", `The server lists "${odd.name}" in /${folder}, which is no file's name.`);
  return entries;
}
