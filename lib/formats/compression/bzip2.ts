// The library's own stream unpacks all that it holds at once, which may be gigabytes. Its decoder goes block by block.
import bitIterator from "unbzip2-stream/lib/bit_iterator.js";
import bzip2 from "unbzip2-stream/lib/bzip2.js";
import { ByteQueue } from "./byte-queue.ts";

/** More than any packed block. */
const AHEAD_BYTES = 1024 * 1024;
const OUTPUT_BYTES = 256 * 1024;

export async function* unpackBzip2(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const queue = new ByteQueue(chunks);
  try {
    const ready = [await queue.take(AHEAD_BYTES)];
    let received = ready[0]!.length;
    const bits = bitIterator(() => {
      if (ready.length === 0) throw new Error("it ends inside a block");
      return ready.shift();
    });
    let work = new Int32Array(0);
    let crc: number | null = null;

    for (;;) {
      const more = received - bits.bytesRead < AHEAD_BYTES ? await queue.take(AHEAD_BYTES) : undefined;
      if (more?.length) ready.push(more);
      received += more?.length ?? 0;
      // Several streams may follow one another.
      if (crc === null) {
        if (bits.bytesRead === received) return;
        work = new Int32Array(100_000 * bzip2.header(bits));
        crc = 0;
      }
      const full: Buffer[] = [];
      let output = Buffer.allocUnsafe(OUTPUT_BYTES);
      let length = 0;
      const write = (byte: number): void => {
        output[length++] = byte;
        if (length < OUTPUT_BYTES) return;
        full.push(output);
        [output, length] = [Buffer.allocUnsafe(OUTPUT_BYTES), 0];
      };
      crc = bzip2.decompress(bits, write, work, work.length, crc);
      yield* full;
      if (length > 0) yield output.subarray(0, length);
    }
  } finally {
    await queue.close();
  }
}
