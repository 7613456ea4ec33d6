// The layout is described in docs/file-copies.md.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { FerrylineError } from "../../contracts/errors.ts";
import { blocksOf } from "../blocks.ts";

const MAGIC = Buffer.from("FERRYAES");
const VERSION = 1;
const SALT_AT = MAGIC.length + 1;
export const HEADER_BYTES = SALT_AT + 32;
export const FRAME_BYTES = 64 * 1024;
export const TAG_BYTES = 16;
export const SEALED_FRAME_BYTES = FRAME_BYTES + TAG_BYTES;

/** Its random salt gives each file a key of its own, so that no nonce is used twice with one key. */
export function freshHeader(): Buffer {
  return Buffer.concat([MAGIC, Buffer.of(VERSION), randomBytes(HEADER_BYTES - SALT_AT)]);
}

/** Undefined for a size that no encrypted file has. */
export function contentSize(sealedSize: number): number | undefined {
  const frames = Math.ceil((sealedSize - HEADER_BYTES) / SEALED_FRAME_BYTES);
  const size = sealedSize - HEADER_BYTES - frames * TAG_BYTES;
  return frames >= 1 && size >= 0 && frames === Math.max(Math.ceil(size / FRAME_BYTES), 1) ? size : undefined;
}

function fileKey(key: Buffer, header: Buffer): Buffer {
  return Buffer.from(hkdfSync("sha256", key, header.subarray(SALT_AT), header.subarray(0, SALT_AT), 32));
}

/** The number ties a frame to its place, and the flag ties the file to its length. */
function nonceOf(frame: number, last: boolean): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUIntBE(frame, 5, 6);
  nonce[11] = last ? 1 : 0;
  return nonce;
}

/** Encrypts one file, a piece at a time. It can begin at any frame, to go on with what another process began. */
export class Sealer {
  readonly #header: Buffer;
  readonly #key: Buffer;
  #frame: number;
  #pending: Buffer = Buffer.alloc(0);

  constructor(key: Buffer, header: Buffer, firstFrame = 0) {
    this.#header = header;
    this.#key = fileKey(key, header);
    this.#frame = firstFrame;
  }

  /** Keeps back what does not fill a frame. More bytes must follow a piece that is not the last. */
  seal(bytes: Buffer, last: boolean): Buffer {
    let rest = this.#pending.length > 0 ? Buffer.concat([this.#pending, bytes]) : bytes;
    const sealed: Buffer[] = [];
    for (let ended = false; last ? !ended : rest.length >= FRAME_BYTES; rest = rest.subarray(FRAME_BYTES)) {
      ended = last && rest.length <= FRAME_BYTES;
      if (this.#frame === 0) sealed.push(this.#header);
      const cipher = createCipheriv("aes-256-gcm", this.#key, nonceOf(this.#frame++, ended));
      sealed.push(cipher.update(rest.subarray(0, FRAME_BYTES)), cipher.final(), cipher.getAuthTag());
    }
    this.#pending = rest;
    return Buffer.concat(sealed);
  }
}

export async function* encrypt(key: Buffer, chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const sealer = new Sealer(key, freshHeader());
  for await (const { bytes, last } of blocksOf(chunks, 4 * FRAME_BYTES)) yield sealer.seal(bytes, last);
}

/** Decrypts the frames of one file, in any order. */
export class Opener {
  readonly #key: Buffer;
  readonly #place: string;

  constructor(key: Buffer, header: Buffer, place: string) {
    if (header.length === 0) {
      const fix = "If it is a marker, name it as source.startMarker, or leave it out with source.files.";
      throw new FerrylineError("data", `${place} is empty, which no encrypted file is. ${fix}`);
    }
    if (header.length < HEADER_BYTES || !header.subarray(0, MAGIC.length).equals(MAGIC)) {
      const fix = "Leave it out, or set decrypt.iv if it was encrypted with a key and an IV.";
      throw new FerrylineError("data", `${place} was not encrypted by Ferryline. ${fix}`);
    }
    if (header[MAGIC.length] !== VERSION) {
      const version = header[MAGIC.length]!;
      throw new FerrylineError("data", `${place} has version ${version} of the encryption. Upgrade Ferryline.`);
    }
    this.#key = fileKey(key, header);
    this.#place = place;
  }

  open(sealed: Buffer, frame: number, last: boolean): Buffer {
    try {
      const decipher = createDecipheriv("aes-256-gcm", this.#key, nonceOf(frame, last), { authTagLength: TAG_BYTES });
      const content = decipher.setAuthTag(sealed.subarray(-TAG_BYTES)).update(sealed.subarray(0, -TAG_BYTES));
      decipher.final();
      return content;
    } catch {
      throw notAuthentic(this.#place);
    }
  }
}

export function notAuthentic(place: string): FerrylineError {
  const cause = "the key is wrong, or the file was changed or cut short";
  return new FerrylineError("data", `Cannot decrypt ${place}: ${cause}. Check the key, and the file.`);
}
