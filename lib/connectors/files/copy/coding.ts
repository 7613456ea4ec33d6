import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { FileInfo, FileStore } from "../../../contracts/file-store.ts";
import { gunzipped } from "../../../formats/archives/gzip.ts";
import { decryptFrames } from "../../../formats/encryption/decrypt.ts";
import { contentSize, FRAME_BYTES, freshHeader, Sealer } from "../../../formats/encryption/frames.ts";

const compress = promisify(gzip);
/** Each is a gzip member of its own, so that compressing can stop between two. That costs under 1% in size. */
const GZIP_BLOCK_BYTES = 1024 * 1024;
const BLOCK_BYTES = 4 * FRAME_BYTES;

export interface Encoder {
  /** What a later call needs to go on with the same file. No secret. */
  header?: string;
  encode(block: Buffer, last: boolean): Promise<Buffer>;
}

/** How the destination stores a file's content: as it is, or compressed, encrypted, or both in that order. */
export class Coding {
  readonly gzips: boolean;
  readonly blockBytes: number;
  readonly #key: Buffer | undefined;

  constructor(gzips: boolean, key: Buffer | undefined) {
    this.gzips = gzips;
    this.blockBytes = gzips ? GZIP_BLOCK_BYTES : BLOCK_BYTES;
    this.#key = key;
  }

  get isPlain(): boolean {
    return !this.gzips && !this.#key;
  }

  /** Compressed blocks do not end where frames do. */
  get mayPause(): boolean {
    return !this.gzips || !this.#key;
  }

  /** Gives the same bytes each time that it goes on from the same block with the same header. */
  encoder(offset: number, savedHeader?: string): Encoder {
    const header = this.#key && (savedHeader === undefined ? freshHeader() : Buffer.from(savedHeader, "base64"));
    const sealer = header && new Sealer(this.#key, header, offset / FRAME_BYTES);
    return {
      header: header?.toString("base64"),
      encode: async (block, last) => {
        const packed = this.gzips ? await compress(block) : block;
        return sealer ? sealer.seal(packed, last) : packed;
      },
    };
  }

  /** False when a stored file's size alone shows that it does not hold this much. */
  mayHold({ size }: FileInfo, contentBytes: number | undefined): boolean {
    return this.gzips || contentBytes === undefined || (this.#key ? contentSize(size) : size) === contentBytes;
  }

  /** The content of a stored file. Of a compressed one, only from its start. Throws `data` when it has none. */
  decode(store: FileStore, { path, size, version }: FileInfo, place: string, start: number): AsyncIterable<Buffer> {
    const read = (from: number, end: number): AsyncIterable<Buffer> =>
      store.read(path, { version, start: from, end: Math.min(end, size) });
    const opened = this.#key ? decryptFrames(this.#key, { place, read }, { start, end: Infinity }) : read(start, size);
    return this.gzips ? gunzipped({ place, size, isSeekable: false, read: () => opened, limit: () => {} }) : opened;
  }
}
