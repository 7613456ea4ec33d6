import { posix } from "node:path";
import type { FileStore } from "../contracts/file-store.ts";
import pMap from "p-map";
import { Entry } from "./entry.ts";

const READS_AT_ONCE = 48;

async function pathsIn(files: FileStore, folder: string): Promise<string[]> {
  const paths: string[] = [];
  for await (const { path } of files.list(folder)) if (path.endsWith(".json")) paths.push(path);
  return paths;
}

export async function namesIn(files: FileStore, folder: string): Promise<string[]> {
  return (await pathsIn(files, folder)).map((path) => posix.basename(path, ".json"));
}

/** When each entry was written, by the store's clock, with its name. */
export async function timesIn(files: FileStore, folder: string): Promise<[name: string, time: number][]> {
  const times: [string, number][] = [];
  for await (const { path, modified } of files.list(folder)) {
    if (path.endsWith(".json")) times.push([path.slice(folder.length, -".json".length), modified!]);
  }
  return times;
}

/** Entries never change, so one that `known` has is not read again. */
export async function valuesIn<T>(files: FileStore, folder: string, known = new Map<string, T>()): Promise<T[]> {
  const read = async (path: string): Promise<T> => {
    const value = known.get(path) ?? (await new Entry<T>(files, path).require());
    known.set(path, value);
    return value;
  };
  return pMap(await pathsIn(files, folder), read, { concurrency: READS_AT_ONCE });
}

export async function clearFolder(files: FileStore, folder: string): Promise<void> {
  const paths: string[] = [];
  for await (const { path } of files.list(folder)) paths.push(path);
  if (paths.length > 0) await files.remove(paths);
}
