import { invalid } from "../../job/mistakes.ts";
import { bytesOf } from "../../job/size.ts";
import { columnarEncoding, textNotes } from "../columnar/shapes.ts";
import type { Format } from "../format.ts";
import type { FormatOptions } from "../formats.ts";

export function orcFormat({ reading, writing }: FormatOptions): Format {
  const named = writing?.compression ?? "snappy";
  // ORC's zlib is the same algorithm, in blocks.
  const compression = named === "gzip" ? "deflate" : named;
  if (compression !== "none" && compression !== "snappy" && compression !== "deflate" && compression !== "zstd") {
    throw invalid("destination.compression", "must be snappy, zstd, deflate, gzip or none for ORC.");
  }
  return {
    extension: ".orc",
    compresses: true,
    typed: true,
    encodingFor: columnarEncoding,
    notesOn: textNotes,
    open: async (file) => (await import("./reader.ts")).openOrc(file, reading?.orc ?? {}),
    async *encode(columns, rows, encode) {
      const size = writing?.orc?.stripeSize;
      const stripeBytes = size === undefined ? undefined : bytesOf(size);
      yield* (await import("./writer.ts")).writeOrc(columns, rows, encode, { compression, stripeBytes });
    },
  };
}
