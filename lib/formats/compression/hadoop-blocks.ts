// How Hadoop frames snappy and LZ4: a block's unpacked length, then its pieces, each after its own packed length.
import type { BlockCodec } from "./blocks.ts";
import { ByteQueue } from "./byte-queue.ts";

/** Hadoop's own pieces have 256 KB, unless a cluster says otherwise. */
const LONGEST_PIECE_BYTES = 64 * 1024 * 1024;
/** Packed, this still fits the buffer with which Hadoop reads. */
export const HADOOP_BLOCK_BYTES = 128 * 1024;

export async function* unpackHadoopBlocks(chunks: AsyncIterable<Buffer>, codec: BlockCodec): AsyncIterable<Buffer> {
  const queue = new ByteQueue(chunks);
  const whole = (bytes: Buffer, length: number): Buffer => {
    if (bytes.length < length) throw new Error("it ends inside a block");
    return bytes;
  };
  try {
    for (let head = await queue.take(4); head.length > 0; head = await queue.take(4)) {
      for (let left = whole(head, 4).readUInt32BE(); left > 0;) {
        const length = whole(await queue.take(4), 4).readUInt32BE();
        if (length === 0 || length > LONGEST_PIECE_BYTES) throw new Error("it is not framed as Hadoop frames it");
        const piece = codec.decompress(whole(await queue.take(length), length), Math.min(left, LONGEST_PIECE_BYTES));
        left -= piece.length;
        yield piece;
      }
    }
  } finally {
    await queue.close();
  }
}

export function hadoopBlock(bytes: Buffer, packed: Buffer): Buffer {
  const lengths = Buffer.alloc(8);
  lengths.writeUInt32BE(bytes.length);
  lengths.writeUInt32BE(packed.length, 4);
  return Buffer.concat([lengths, packed]);
}
