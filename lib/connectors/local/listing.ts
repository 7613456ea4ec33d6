import { statSync, type BigIntStats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { FerrylineError } from "../../contracts/errors.ts";
import type { FileInfo } from "../../contracts/file-store.ts";
import type { FolderEntry } from "../files/walk.ts";
import { versionOf } from "./disk.ts";
import { classify, unlessMissing } from "./errors.ts";

export function infoOf(stats: BigIntStats): Omit<FileInfo, "path"> {
  return { size: Number(stats.size), version: versionOf(stats), modified: Number(stats.mtimeMs) };
}

export async function readDirectory(directory: string): Promise<FolderEntry[]> {
  try {
    const entries = (await readdir(directory, { withFileTypes: true }).catch(unlessMissing)) ?? [];
    return entries.map((entry) => {
      const { name } = entry;
      // Such a folder would otherwise pass for one that has just been removed.
      if (entry.isDirectory() && name.includes("\ufffd")) describe(join(directory, name));
      return entry.isDirectory() ? { name: `${name}/` } : { name, describe: () => describe(join(directory, name)) };
    });
  } catch (error) {
    throw classify(error, "list", directory);
  }
}

function describe(file: string): Omit<FileInfo, "path"> | undefined {
  try {
    // Several times cheaper than a trip through the thread pool for each small file.
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    if (!stats && file.includes("\ufffd")) {
      throw new FerrylineError("refused", `Cannot read ${file}: its name is not UTF-8. Rename it.`);
    }
    return stats?.isFile() ? infoOf(stats) : undefined;
  } catch (error) {
    throw classify(error, "list", file);
  }
}
