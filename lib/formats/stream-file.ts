import type { InputFile } from "./format.ts";

/** The stream of bytes that `change` makes of a file's. Each read begins at the start, and skips to its place. */
export function streamFile(
  file: InputFile,
  change: (chunks: AsyncIterable<Buffer>) => AsyncIterable<Buffer>,
): InputFile {
  return {
    place: file.place,
    size: Infinity,
    async *read(start, end) {
      if (start >= end) return;
      let offset = 0;
      for await (const chunk of change(file.read(0, file.size))) {
        if (offset + chunk.length > start) yield chunk.subarray(Math.max(start - offset, 0), end - offset);
        if ((offset += chunk.length) >= end) return;
      }
    },
  };
}
