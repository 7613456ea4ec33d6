import type { BigIntStats } from "node:fs";
import { link, lstat, mkdir, open, realpath, rename, stat, unlink } from "node:fs/promises";
import { dirname } from "node:path";
import { errorCode } from "../../contracts/errors.ts";
import type { CommitMode } from "../../contracts/file-store.ts";
import { forbids } from "../files/commit-mode.ts";
import { unlessMissing } from "./errors.ts";

/** Survives a rename or a link, so it also tells whether a committed file is the one that was staged. */
export function versionOf(stats: BigIntStats): string {
  return `${stats.ino}-${stats.size}-${stats.mtimeNs}`;
}

export function statIfPresent(file: string): Promise<BigIntStats | undefined> {
  return stat(file, { bigint: true }).catch(unlessMissing);
}

export async function removeIfPresent(file: string): Promise<void> {
  await unlink(file).catch(unlessMissing);
}

async function isDanglingLink(file: string): Promise<boolean> {
  const isLink = (await lstat(file).catch(unlessMissing))?.isSymbolicLink() ?? false;
  return isLink && !(await statIfPresent(file));
}

/** Replacing a symbolic link would leave the file that it names stale. */
export async function throughLink(file: string): Promise<string> {
  return (await realpath(file).catch(unlessMissing)) ?? file;
}

/** The path itself, or else its closest ancestor that exists. */
export async function nearestExisting(path: string): Promise<string> {
  return (await statIfPresent(path)) ? path : nearestExisting(dirname(path));
}

/** A new or removed name survives a power cut only once its folder is synced. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder, "r");
  try {
    await handle.sync();
  } catch (error) {
    // Some network file systems cannot sync a folder, and need not.
    if (errorCode(error) !== "EINVAL" && errorCode(error) !== "ENOTSUP") throw error;
  } finally {
    await handle.close();
  }
}

export async function makeFolder(folder: string): Promise<void> {
  const firstCreated = await mkdir(folder, { recursive: true });
  if (firstCreated === undefined) return;
  const parents = [];
  for (let created = folder; created.length >= firstCreated.length; created = dirname(created)) {
    parents.push(dirname(created));
  }
  await Promise.all(parents.map(syncFolder));
}

/** Gives a temporary file its real name in one step. False when the mode forbids it. */
export async function reveal(temporary: string, file: string, mode: CommitMode): Promise<boolean> {
  if (mode !== "if-absent") {
    const present = mode === "replace" ? undefined : await statIfPresent(file);
    if (forbids(mode, present && versionOf(present))) return false;
    await rename(temporary, file);
  } else {
    try {
      await link(temporary, file);
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
      // Every look says that no file is there, so a refusal would be for ever.
      if (!(await isDanglingLink(file))) return false;
      await rename(temporary, file);
    }
    await removeIfPresent(temporary);
  }
  await syncFolder(dirname(file));
  return true;
}
