import { realpath } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import type { FolderEntry } from "../files/walk.ts";
import { unlessMissing } from "./errors.ts";

/** The folder of the local run store. */
export function localHome(): string {
  return resolve(process.env.FERRYLINE_HOME || ".ferryline");
}

/** The run store often lies in a source's folder. It changes during the run, and holds other jobs' rejected rows. */
export async function withoutHome(directory: string, entries: FolderEntry[]): Promise<FolderEntry[]> {
  const home = localHome();
  const namesake = entries.find(({ name }) => name === `${basename(home)}/`);
  if (!namesake) return entries;
  const paths = [home, join(directory, namesake.name)];
  const [own, found] = await Promise.all(paths.map((path) => realpath(path).catch(unlessMissing)));
  return own === found ? entries.filter((entry) => entry !== namesake) : entries;
}
