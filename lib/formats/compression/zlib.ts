import { once } from "node:events";
import type { Transform } from "node:stream";
import type { Zlib } from "node:zlib";

/** The work is done on another thread, so each hand-over should be worth it. */
export const ZLIB_OPTIONS = { chunkSize: 256 * 1024 };

/** Fails where zlib would quietly leave the end of the input unread. */
export async function* throughZlib(chunks: AsyncIterable<Buffer>, zlib: Transform & Zlib): AsyncIterable<Buffer> {
  let given = 0;
  const feed = async (): Promise<void> => {
    for await (const chunk of chunks) {
      given += chunk.length;
      if (zlib.destroyed) return;
      if (!zlib.write(chunk)) await once(zlib, "drain");
    }
    zlib.end();
  };
  const feeding = feed().catch((error: unknown) => void zlib.destroy(error as Error));
  try {
    yield* zlib as AsyncIterable<Buffer>;
  } finally {
    zlib.destroy();
    // Wakes a feeder that waits, so that it lets go of its source.
    zlib.emit("drain");
    await feeding;
  }
  if (given > zlib.bytesWritten) throw new Error("other bytes follow the end of the compressed data");
}
