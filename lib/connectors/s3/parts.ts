import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { UploadPartCommand, type CompletedPart, type UploadPartOutput } from "@aws-sdk/client-s3";
import { FerrylineError } from "../../contracts/errors.ts";
import type { StageOptions } from "../../contracts/file-store.ts";
import { uploadLost } from "../files/store-errors.ts";
import type { Bucket } from "./bucket.ts";
import { isMissing } from "./errors.ts";

const MEBIBYTE = 1024 * 1024;
const IN_FLIGHT_BYTES = 32 * MEBIBYTE;
export const MAX_PARTS = 10_000;

export interface OpenUpload {
  Key: string;
  UploadId: string;
}

/** From 8 MiB to 64 MiB: a small file takes little memory, and 10,000 parts still hold 350 GiB. */
export function partBytes(partNumber: number): number {
  return 8 * MEBIBYTE * Math.ceil(partNumber / 1250);
}

/** The server refuses a body that does not match. */
export function checksumOf(bytes: Buffer): string {
  const digest = Buffer.alloc(4);
  digest.writeUInt32BE(crc32(bytes));
  return digest.toString("base64");
}

/** Sends a stream as the parts of an open multipart upload, a few at a time. */
export async function uploadParts(
  bucket: Bucket,
  upload: OpenUpload,
  data: AsyncIterable<Buffer>,
  { bufferBytes = Infinity, partBytes: agreedBytes, after }: StageOptions,
): Promise<{ parts: CompletedPart[]; size: number }> {
  const parts = [...((after?.detail as CompletedPart[] | undefined) ?? [])];
  const send = partSender(bucket, upload);
  /** Oldest first. Each gives its buffer back for reuse, so that memory does not wait for the garbage collector. */
  const inFlight: Promise<Buffer>[] = [];
  const nextLength = (): number => agreedBytes ?? partBytes(parts.length + 1);
  let buffer: Buffer | undefined;
  let filled = 0;
  let size = after?.size ?? 0;

  function sendBuffer(): void {
    const whole = buffer ?? Buffer.alloc(0);
    const number = parts.push({});
    const sent = send(number, whole.subarray(0, filled)).then((part) => {
      parts[number - 1] = part;
      return whole;
    });
    // Its failure is seen when its turn to be awaited comes.
    sent.catch(() => {});
    inFlight.push(sent);
    [buffer, filled] = [undefined, 0];
  }

  async function nextBuffer(): Promise<Buffer> {
    if (parts.length === MAX_PARTS) {
      const place = bucket.place(upload.Key);
      throw new FerrylineError("refused", `${place} is too large for one upload. Export to a folder instead.`);
    }
    const length = nextLength();
    let spare: Buffer | undefined;
    // The part that is being filled counts too. With room for only that one, sending and filling take turns.
    const mostInFlight = Math.min(Math.max(1, IN_FLIGHT_BYTES / length), Math.max(0, bufferBytes / length - 1));
    while (inFlight.length > mostInFlight) spare = await inFlight.shift();
    return spare && spare.length >= length ? spare : Buffer.allocUnsafe(length);
  }

  try {
    for await (const chunk of data) {
      size += chunk.length;
      for (let taken = 0; taken < chunk.length;) {
        buffer ??= await nextBuffer();
        if (agreedBytes !== undefined && filled + chunk.length > buffer.length) {
          buffer = Buffer.concat([buffer.subarray(0, filled)], agreedBytes + chunk.length);
        }
        const copied = chunk.copy(buffer, filled, taken);
        taken += copied;
        filled += copied;
        if (filled >= nextLength()) sendBuffer();
      }
    }
    if (filled > 0 || parts.length === 0) sendBuffer();
    await Promise.all(inFlight);
    return { parts, size };
  } finally {
    // A part that lands after the upload is aborted would stay, and be billed.
    await Promise.allSettled(inFlight);
  }
}

/** CRC32 is far cheaper than MD5, but some servers ignore it. One that does not answer with it is sent both. */
function partSender(bucket: Bucket, upload: OpenUpload): (number: number, body: Buffer) => Promise<CompletedPart> {
  let needsMd5 = false;
  return async (PartNumber, Body) => {
    const part = { PartNumber, ChecksumCRC32: checksumOf(Body) };
    const send = (ContentMD5?: string): Promise<UploadPartOutput> =>
      bucket
        .send(new UploadPartCommand({ Bucket: bucket.name, ...upload, ...part, Body, ContentMD5 }))
        .catch((error: unknown) => {
          throw isMissing(error) ? uploadLost(bucket.place(upload.Key)) : bucket.classify(error, "write", upload.Key);
        });
    if (!needsMd5) {
      const { ETag, ChecksumCRC32 } = await send();
      if (ChecksumCRC32 === part.ChecksumCRC32) return { ...part, ETag };
      needsMd5 = true;
    }
    return { ...part, ETag: (await send(createHash("md5").update(Body).digest("base64"))).ETag };
  };
}
