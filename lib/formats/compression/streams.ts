import { createDeflate, createGunzip, createGzip, createInflate } from "node:zlib";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Compression } from "../../job/file-names.ts";
import { blockCodec } from "./blocks.ts";
import { ByteQueue } from "./byte-queue.ts";
import { HADOOP_BLOCK_BYTES, hadoopBlock, unpackHadoopBlocks } from "./hadoop-blocks.ts";
import { throughZlib, ZLIB_OPTIONS } from "./zlib.ts";

type Chunks = AsyncIterable<Buffer>;
type Coder = (chunks: Chunks) => Chunks | Promise<Chunks>;

const ZSTD_FRAME_BYTES = 2 * 1024 * 1024;

const UNPACKERS: Record<Compression, Coder> = {
  none: (chunks) => chunks,
  gzip: (chunks) => throughZlib(chunks, createGunzip(ZLIB_OPTIONS)),
  deflate: (chunks) => throughZlib(chunks, createInflate(ZLIB_OPTIONS)),
  zstd: async (chunks) => (await import("./zstd.ts")).unpackZstd(chunks),
  bzip2: async (chunks) => (await import("./bzip2.ts")).unpackBzip2(chunks),
  snappy: async (chunks) => unpackHadoopBlocks(chunks, await blockCodec("snappy")),
  lz4: async (chunks) => unpackHadoopBlocks(chunks, await blockCodec("lz4")),
};

const PACKERS: Partial<Record<Compression, Coder>> = {
  none: (chunks) => chunks,
  gzip: (chunks) => throughZlib(chunks, createGzip(ZLIB_OPTIONS)),
  deflate: (chunks) => throughZlib(chunks, createDeflate(ZLIB_OPTIONS)),
  async zstd(chunks) {
    const codec = await blockCodec("zstd");
    return inBlocks(chunks, ZSTD_FRAME_BYTES, (bytes) => codec.compress!(bytes));
  },
  async snappy(chunks) {
    const codec = await blockCodec("snappy");
    return inBlocks(chunks, HADOOP_BLOCK_BYTES, (bytes) => hadoopBlock(bytes, codec.compress!(bytes)));
  },
};

/** Throws `data` for a stream that is damaged or cut short. `place` names it. */
export async function* unpack(compression: Compression, chunks: Chunks, place: string): Chunks {
  let sourceError: unknown;
  async function* source(): Chunks {
    try {
      yield* chunks;
    } catch (error) {
      throw (sourceError = error);
    }
  }
  const unpacked = await UNPACKERS[compression](source());
  try {
    yield* unpacked;
  } catch (cause) {
    if (cause === sourceError) throw cause;
    const message =
      `${place} cannot be unpacked as ${compression}: ${(cause as Error).message}. ` +
      "If it is damaged or cut short, fetch it again; if its name misleads, set source.compression.";
    throw new FerrylineError("data", message, { cause });
  }
}

/** For the compressions in `WRITTEN_COMPRESSIONS`. */
export async function* pack(compression: Compression, chunks: Chunks): Chunks {
  yield* await PACKERS[compression]!(chunks);
}

async function* inBlocks(chunks: Chunks, blockBytes: number, compress: (bytes: Buffer) => Buffer): Chunks {
  const queue = new ByteQueue(chunks);
  try {
    for (let bytes; (bytes = await queue.take(blockBytes)).length > 0;) yield compress(bytes);
  } finally {
    await queue.close();
  }
}
