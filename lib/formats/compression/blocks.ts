import { deflateRawSync, gunzipSync, gzipSync, inflateRawSync } from "node:zlib";

/** Compresses small pieces, each by itself, as columnar formats do. */
export interface BlockCodec {
  /** Absent where the codec is only read. */
  compress?(bytes: Buffer): Buffer;
  /** Throws a plain error when the block is damaged, or holds more than `mostBytes`, which may all be allocated. */
  decompress(block: Buffer, mostBytes: number): Buffer;
}

/** `snappy`, `lz4` and `deflate` are raw blocks, with no framing. */
export type BlockCodecName = "snappy" | "lz4" | "zstd" | "gzip" | "deflate";

const LOADERS: Record<BlockCodecName, () => Promise<BlockCodec>> = {
  snappy: async () => (await import("./snappy.ts")).snappyBlocks,
  lz4: async () => (await import("./lz4.ts")).lz4Blocks,
  zstd: async () => (await import("./zstd.ts")).zstdBlocks(),
  gzip: () => zlibBlocks(gzipSync, gunzipSync),
  deflate: () => zlibBlocks(deflateRawSync, inflateRawSync),
};

export function blockCodec(name: BlockCodecName): Promise<BlockCodec> {
  return LOADERS[name]();
}

function zlibBlocks(pack: typeof gzipSync, unpack: typeof gunzipSync): Promise<BlockCodec> {
  return Promise.resolve({
    compress: (bytes) => pack(bytes),
    decompress: (block, mostBytes) => unpack(block, { maxOutputLength: Math.max(mostBytes, 1) }),
  });
}
