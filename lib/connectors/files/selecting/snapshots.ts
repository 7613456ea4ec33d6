import type { FileStore } from "../../../contracts/file-store.ts";

/** A frozen state of a folder. Plain JSON. */
export interface Snapshot {
  folder: string;
  name: string;
}

export interface Snapshots {
  /** The folder itself, or the one above it, that can be frozen. Throws when there is none. */
  folderFor(folder: string): Promise<string>;
  /** Harmless to repeat. */
  take(snapshot: Snapshot): Promise<void>;
  exists(snapshot: Snapshot): Promise<boolean>;
  /** Harmless when it is gone. */
  drop(snapshot: Snapshot): Promise<void>;
  /** The same paths, with what the snapshot holds. */
  view(snapshot: Snapshot): FileStore;
}

export interface SnapshotStore extends FileStore {
  readonly snapshots: Snapshots;
}
