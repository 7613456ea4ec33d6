import { createDecipheriv } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { blocksOf, within } from "../blocks.ts";
import { FRAME_BYTES, HEADER_BYTES, notAuthentic, Opener, SEALED_FRAME_BYTES, TAG_BYTES } from "./frames.ts";

export interface SealedFile {
  place: string;
  /** `end` may lie beyond the file's. */
  read(start: number, end: number): AsyncIterable<Buffer>;
}

export interface Range {
  start: number;
  end: number;
}

/** Any range of the content of a file in frames. No byte comes before its frame has proved authentic. */
export async function* decryptFrames(key: Buffer, file: SealedFile, range: Range): AsyncIterable<Buffer> {
  const first = Math.floor(range.start / FRAME_BYTES);
  const beyond = Math.max(Math.ceil(range.end / FRAME_BYTES), first + 1);
  // One more byte tells whether the range's last frame is the file's.
  const end = HEADER_BYTES + beyond * SEALED_FRAME_BYTES + 1;
  let header = first === 0 ? Buffer.alloc(0) : await buffer(file.read(0, HEADER_BYTES));

  async function* sealed(): AsyncIterable<Buffer> {
    for await (const chunk of file.read(first === 0 ? 0 : HEADER_BYTES + first * SEALED_FRAME_BYTES, end)) {
      const missing = HEADER_BYTES - header.length;
      if (missing > 0) header = Buffer.concat([header, chunk.subarray(0, missing)]);
      yield chunk.subarray(missing);
    }
  }

  async function* content(): AsyncIterable<Buffer> {
    let opener: Opener | undefined;
    let frame = first;
    for await (const { bytes, last } of blocksOf(sealed(), SEALED_FRAME_BYTES)) {
      opener ??= new Opener(key, header, file.place);
      if (frame < beyond) yield opener.open(bytes, frame++, last);
    }
  }
  yield* within(content(), first * FRAME_BYTES, range);
}

/**
 * A file that is one GCM message: its ciphertext, and then its tag. Only the end proves anything, so a caller must
 * have read it through once before it acts on a byte.
 */
export async function* decryptWhole(key: Buffer, iv: Buffer, file: SealedFile): AsyncIterable<Buffer> {
  const decipher = createDecipheriv("aes-256-gcm", key, iv, { authTagLength: TAG_BYTES });
  let tail: Buffer = Buffer.alloc(0);
  for await (const chunk of file.read(0, Infinity)) {
    const bytes = Buffer.concat([tail, chunk]);
    tail = bytes.subarray(-TAG_BYTES);
    if (bytes.length > TAG_BYTES) yield decipher.update(bytes.subarray(0, -TAG_BYTES));
  }
  try {
    decipher.setAuthTag(tail).final();
  } catch {
    throw notAuthentic(file.place);
  }
}
