import { GetObjectCommand, type HeadObjectOutput } from "@aws-sdk/client-s3";
import type { ReadRange } from "../../contracts/file-store.ts";
import { changedWhileRead } from "../files/store-errors.ts";
import type { Bucket } from "./bucket.ts";
import { isMissing, statusOf } from "./errors.ts";

/** `FileStore.read` for an object. */
export async function* readObject(
  bucket: Bucket,
  path: string,
  { version, start, end, onContentType }: ReadRange,
  describe: () => Promise<HeadObjectOutput | undefined>,
): AsyncIterable<Buffer> {
  const changed = (): Error => changedWhileRead(bucket.place(path));
  // A range cannot be empty.
  if (start >= end) {
    const head = await describe();
    if (head?.ETag !== version) throw changed();
    if (head.ContentType) onContentType?.(head.ContentType);
  }
  const { closing } = bucket;
  for (let position = start; position < end;) {
    const from = position;
    const command = new GetObjectCommand({
      Bucket: bucket.name,
      Key: path,
      IfMatch: version,
      Range: `bytes=${from}-${end - 1}`,
    });
    try {
      const { Body, ETag, ContentLength, ContentType } = await bucket.send(command);
      if (ContentType) onContentType?.(ContentType);
      for await (const chunk of Body as AsyncIterable<Buffer>) {
        if (ETag !== version || ContentLength !== end - from) throw changed();
        position += chunk.length;
        yield chunk;
      }
      if (position === from) throw changed();
    } catch (error) {
      closing.throwIfAborted();
      if (isMissing(error) || statusOf(error) === 412 || statusOf(error) === 416) throw changed();
      // A body that was cut, as happens while a slow destination keeps it idle, goes on from where it stopped.
      if (position === from) throw bucket.classify(error, "read", path);
    }
  }
}
