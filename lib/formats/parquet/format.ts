import { invalid } from "../../job/mistakes.ts";
import { bytesOf } from "../../job/size.ts";
import { columnarEncoding, textNotes } from "../columnar/shapes.ts";
import type { Format } from "../format.ts";
import type { FormatOptions } from "../formats.ts";

export function parquetFormat({ reading, writing }: FormatOptions): Format {
  const compression = writing?.compression ?? "snappy";
  if (compression !== "none" && compression !== "snappy" && compression !== "gzip" && compression !== "zstd") {
    throw invalid("destination.compression", "must be snappy, zstd, gzip or none for Parquet.");
  }
  return {
    extension: ".parquet",
    compresses: true,
    typed: true,
    encodingFor: columnarEncoding,
    notesOn: textNotes,
    open: async (file) => (await import("./reader.ts")).openParquet(file, reading?.parquet ?? {}),
    async *encode(columns, rows, encode) {
      const [{ writeParquet }, { compressorFor }] = await Promise.all([import("./writer.ts"), import("./codecs.ts")]);
      const size = writing?.parquet?.rowGroupSize;
      const groupBytes = size === undefined ? undefined : bytesOf(size);
      yield* writeParquet(columns, rows, encode, { compressor: await compressorFor(compression), groupBytes });
    },
  };
}
