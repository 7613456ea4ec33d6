import type { FileStore } from "../../../contracts/file-store.ts";
import type { Memory } from "../../../contracts/source.ts";
import { outlastSecond } from "../clock.ts";

/** A version of a start marker, which a run that succeeds leaves as its cursor. */
export interface SeenMarker {
  marker: string;
  version: string;
}

export type MarkerState = { seen: SeenMarker; obstacle?: undefined } | { seen?: undefined; obstacle: string };

export async function lookForMarker(store: FileStore, path: string, memory: Memory): Promise<MarkerState> {
  const [marker, file] = await Promise.all([store.address(path), store.stat(path)]);
  if (!file) return { obstacle: `The start marker ${marker} is missing.` };
  // With its time, since all empty files in a bucket have the same version.
  const version = `${file.version} ${file.modified}`;
  if ((await lastConsumed(memory, marker)) === version) {
    return { obstacle: `The start marker ${marker} has not been written again since an earlier run used it.` };
  }
  // Whatever another marker of the same second announces is then in this run.
  await outlastSecond(file.modified);
  return { seen: { marker, version } };
}

async function lastConsumed(memory: Memory, marker: string): Promise<string | undefined> {
  for await (const cursor of memory.cursors()) {
    if ((cursor as Partial<SeenMarker>).marker === marker) return (cursor as SeenMarker).version;
  }
  return undefined;
}
