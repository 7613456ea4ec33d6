import type { FileStore, StagedFile } from "../../contracts/file-store.ts";
import { contentSize, encrypt } from "../../formats/encryption/frames.ts";
import { overriding } from "./overriding.ts";

/** The same store, which encrypts what is staged in one call. `put` stays plain, for markers and records. */
export function encrypting(store: FileStore, key: () => Promise<Buffer>): FileStore {
  return overriding(store, {
    async stage(upload, data, options) {
      const staged = await store.stage(upload, encrypt(await key(), data), options);
      return { path: staged.path, id: staged.id, size: contentSize(staged.size)!, detail: staged };
    },
    commit: (file, mode) => store.commit(file.detail as StagedFile, mode),
  });
}
