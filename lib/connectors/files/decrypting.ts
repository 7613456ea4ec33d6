import type { FileInfo, FileStore, ReadRange } from "../../contracts/file-store.ts";
import { readThrough, within } from "../../formats/blocks.ts";
import { decryptFrames, decryptWhole, type SealedFile } from "../../formats/encryption/decrypt.ts";
import { contentSize, TAG_BYTES } from "../../formats/encryption/frames.ts";
import { overriding } from "./overriding.ts";

export interface Decryption {
  key: () => Promise<Buffer>;
  /** In hex, for files that are one GCM message each. */
  iv?: string;
  /** The caller reads even an empty file, which then fails. So an empty marker can show as what it is. */
  readsEmptyFiles?: boolean;
}

/** So that a read of a few bytes does not authenticate the same file again. */
const FILES_REMEMBERED = 256;

/**
 * The same store, in which `list`, `stat` and `read` show what encrypted files hold, and give only authentic bytes.
 * `get` stays plain, for sidecars and lists.
 */
export function decrypting(store: FileStore, { key, iv, readsEmptyFiles }: Decryption): FileStore {
  const proven = new Set<string>();

  function shown(file: FileInfo): FileInfo {
    const size = iv === undefined ? contentSize(file.size) : file.size - TAG_BYTES;
    const standIn = readsEmptyFiles && file.size === 0 ? 0 : 1;
    return {
      ...file,
      // A file of an impossible size must be read, and fail, rather than pass for empty.
      size: size === undefined || size < 0 ? standIn : size,
      version: `${file.size}:${file.version}`,
      md5: undefined,
      sequential: file.sequential === true || iv !== undefined || undefined,
    };
  }

  async function* read(path: string, range: ReadRange): AsyncIterable<Buffer> {
    const colon = range.version.indexOf(":");
    const [size, version] = [Number(range.version.slice(0, colon)), range.version.slice(colon + 1)];
    const file: SealedFile = {
      place: await store.address(path),
      read: (start, end) => store.read(path, { version, start, end: Math.min(end, size) }),
    };
    if (iv === undefined) {
      yield* decryptFrames(await key(), file, range);
      return;
    }

    const whole = async (): Promise<AsyncIterable<Buffer>> => decryptWhole(await key(), Buffer.from(iv, "hex"), file);
    const identity = `${path}\0${version}`;
    if (!proven.has(identity)) {
      await readThrough(await whole());
      if (proven.size === FILES_REMEMBERED) proven.clear();
      proven.add(identity);
    }
    yield* within(await whole(), 0, range);
  }

  return overriding(store, {
    async *list(folder, options) {
      for await (const file of store.list(folder, options)) yield shown(file);
    },
    stat: (path) => store.stat(path).then((file) => file && shown(file)),
    read,
  });
}
