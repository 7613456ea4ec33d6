import { brotliDecompressSync } from "node:zlib";
import type { CompressionCodec } from "hyparquet";
import { blockCodec, type BlockCodecName } from "../compression/blocks.ts";
import { unsupported } from "../columnar/errors.ts";
import { varint } from "./hybrid.ts";

export type Decompress = (stored: Buffer, size: number) => Buffer;

export interface Compressor {
  codec: CompressionCodec;
  compress(bytes: Buffer): Buffer;
  /** What the codec reads as these bytes, made at no cost. Absent where there is no such form. */
  wrap?(bytes: Buffer): Buffer;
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
  return {
    codec: name.toUpperCase() as CompressionCodec,
    compress: (bytes) => blocks.compress!(bytes),
    wrap: name === "snappy" ? snappyLiteral : undefined,
  };
}

/** The length, and then one literal, whose own length less one takes four bytes. */
function snappyLiteral(bytes: Buffer): Buffer {
  const tag = Buffer.of(0xfc, 0, 0, 0, 0);
  tag.writeUInt32LE(bytes.length - 1, 1);
  return Buffer.concat([varint(bytes.length), tag, bytes]);
}
