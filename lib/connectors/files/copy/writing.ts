import type { Digest, IncomingFile } from "../../../contracts/copy.ts";
import type { StagedFile } from "../../../contracts/file-store.ts";
import { blocksOf } from "../../../formats/blocks.ts";
import type { Coding } from "./coding.ts";
import { Hasher, type Pausing, type SavedHash } from "./md5.ts";

/** How far the writing of one file has come. Plain JSON. */
export interface Written {
  staged: StagedFile;
  content: SavedHash;
  /** Of the bytes as they are stored, where those differ. */
  stored?: SavedHash;
  header?: string;
}

export interface Digests {
  content: Digest;
  stored: Digest;
}

/** A file's bytes as the destination stores them, hashed as they pass. */
export interface Outflow {
  /** Ends with the file, or with a part once it is time to stop. */
  chunks: AsyncGenerator<Buffer>;
  /** Once the chunks have ended with the file. */
  digests(): Digests | undefined;
  /** Once they have ended before it. */
  save(): Omit<Written, "staged">;
}

/** `pausing.everyBytes` must be the size of the upload's parts. */
export async function outflowOf(
  file: IncomingFile,
  coding: Coding,
  { pausing, signal, from }: { pausing?: Pausing; signal: AbortSignal; from?: Written },
): Promise<Outflow> {
  const content = await Hasher.open(pausing !== undefined, from?.content);
  const stored = coding.isPlain ? undefined : await Hasher.open(pausing !== undefined, from?.stored);
  const encoder = coding.encoder(content.bytes, from?.header);
  let digests: Digests | undefined;

  async function* chunks(): AsyncGenerator<Buffer> {
    let inPart = 0;
    for await (const { bytes, last } of blocksOf(file.read(content.bytes), coding.blockBytes)) {
      signal.throwIfAborted();
      content.update(bytes);
      const encoded = stored ? await encoder.encode(bytes, last) : bytes;
      stored?.update(encoded);
      if (last) {
        const digest = content.digest();
        await file.confirm(digest.md5);
        digests = { content: digest, stored: stored?.digest() ?? digest };
      }
      yield encoded;
      if (!pausing || last || (inPart += encoded.length) < pausing.everyBytes) continue;
      if (pausing.isTimeToStop()) return;
      inPart = 0;
    }
  }
  return {
    chunks: chunks(),
    digests: () => digests,
    save: () => ({ content: content.save(), stored: stored?.save(), header: encoder.header }),
  };
}

/** Reads on until the stream ends or has given `bytes`. `all` gives what was read, and then the rest. */
export async function peek(
  chunks: AsyncGenerator<Buffer>,
  bytes: number,
): Promise<{ first: Buffer[]; all: AsyncIterable<Buffer> }> {
  const first: Buffer[] = [];
  for (let length = 0; length < bytes;) {
    const next = await chunks.next();
    if (next.done) break;
    first.push(next.value);
    length += next.value.length;
  }
  async function* all(): AsyncIterable<Buffer> {
    while (first.length > 0) yield first.shift()!;
    yield* chunks;
  }
  return { first, all: all() };
}
