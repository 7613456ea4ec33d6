import { ListObjectsV2Command, type HeadObjectOutput } from "@aws-sdk/client-s3";
import type { FileInfo, ListOptions } from "../../contracts/file-store.ts";
import type { Bucket } from "./bucket.ts";

export async function* listObjects(
  bucket: Bucket,
  folder: string,
  { shallow, after }: ListOptions = {},
): AsyncIterable<FileInfo> {
  const listing = { Bucket: bucket.name, Prefix: folder, Delimiter: shallow ? "/" : undefined, StartAfter: after };
  let ContinuationToken: string | undefined;
  do {
    // XML cannot carry every character of a key.
    const command = new ListObjectsV2Command({ ...listing, ContinuationToken, EncodingType: "url" });
    const page = await bucket.attempt("list", folder, command);
    for (const { Key, Size, ETag, LastModified } of page.Contents ?? []) {
      const path = page.EncodingType === "url" ? decodeURIComponent(Key!.replaceAll("+", " ")) : Key!;
      // Consoles make an empty object to stand for a folder.
      if (Size !== 0 || !path.endsWith("/"))
        yield { path, size: Size!, version: ETag!, modified: timeOf(LastModified) };
    }
    ContinuationToken = page.NextContinuationToken;
  } while (ContinuationToken);
}

export function infoOf(path: string, head: HeadObjectOutput): FileInfo {
  // An ETag is an MD5 only for an object of one part that is not encrypted with a KMS key or the customer's.
  const isPlain = !head.SSECustomerAlgorithm && (head.ServerSideEncryption ?? "AES256") === "AES256";
  const md5 = isPlain ? /^"([0-9a-f]{32})"$/.exec(head.ETag!)?.[1] : undefined;
  return { path, size: head.ContentLength!, version: head.ETag!, modified: timeOf(head.LastModified), md5 };
}

/** In whole seconds, since only a listing has more. */
function timeOf(date: Date | undefined): number | undefined {
  return date && Math.floor(date.getTime() / 1000) * 1000;
}
