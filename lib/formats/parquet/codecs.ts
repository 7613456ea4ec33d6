import { brotliDecompressSync } from "node:zlib";
import type { CompressionCodec } from "hyparquet";
import { blockCodec, type BlockCodecName } from "../compression/blocks.ts";
import { unsupported } from "../columnar/errors.ts";

export type Decompress = (stored: Buffer, size: number) => Buffer;

export interface Compressor {
  codec: CompressionCodec;
  compress(bytes: Buffer): Buffer;
}

const BLOCKS: Partial<Record<CompressionCodec, BlockCodecName>> = {
  SNAPPY: "snappy",
  GZIP: "gzip",
  ZSTD: "zstd",
  LZ4_RAW: "lz4",
};

export async function decompressorFor(place: string, codec: CompressionCodec | undefined): Promise<Decompress> {
  if (codec === "UNCOMPRESSED") return (stored) => stored;
  if (codec === "BROTLI") return (stored, size) => brotliDecompressSync(stored, { maxOutputLength: size });
  const name = codec && BLOCKS[codec];
  if (!name) {
    throw unsupported(
      place,
      `is compressed with ${codec ?? "an unknown codec"}`,
      "Export it with snappy, gzip or zstd.",
    );
  }
  const blocks = await blockCodec(name);
  return (stored, size) => blocks.decompress(stored, size);
}

export async function compressorFor(name: "none" | "snappy" | "gzip" | "zstd"): Promise<Compressor> {
  if (name === "none") return { codec: "UNCOMPRESSED", compress: (bytes) => bytes };
  const blocks = await blockCodec(name);
  return { codec: name.toUpperCase() as CompressionCodec, compress: (bytes) => blocks.compress!(bytes) };
}
