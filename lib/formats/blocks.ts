import { Readable } from "node:stream";
import { finished } from "node:stream/promises";

export interface Block {
  bytes: Buffer;
  last: boolean;
}

/**
 * Cuts a stream into blocks of exactly one size, however it arrived. Only the last may be shorter, and it is empty
 * only if the stream is. It comes once the stream has ended, and so has passed whatever checks its end.
 */
export async function* blocksOf(chunks: AsyncIterable<Buffer>, size: number): AsyncIterable<Block> {
  let pending: Buffer[] = [];
  let length = 0;
  const take = (): Buffer => {
    const bytes = pending.length === 1 ? pending[0]! : Buffer.concat(pending, length);
    [pending, length] = [[], 0];
    return bytes;
  };
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length;) {
      if (length === size) yield { bytes: take(), last: false };
      const piece = chunk.subarray(at, at + size - length);
      pending.push(piece);
      length += piece.length;
      at += piece.length;
    }
  }
  yield { bytes: take(), last: true };
}

/** The bytes from `start` to `end` of a stream whose first byte is number `offset`. It reads the stream to its end. */
export async function* within(
  chunks: AsyncIterable<Buffer>,
  offset: number,
  { start, end }: { start: number; end: number },
): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    const wanted = chunk.subarray(Math.max(start - offset, 0), Math.max(end - offset, 0));
    offset += chunk.length;
    if (wanted.length > 0) yield wanted;
  }
}

/** For a stream that checks itself as it is read. */
export function readThrough(chunks: AsyncIterable<Buffer>): Promise<void> {
  return finished(Readable.from(chunks).resume());
}
