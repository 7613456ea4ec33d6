import { CompleteMultipartUploadCommand, ListPartsCommand, type CompletedPart } from "@aws-sdk/client-s3";
import type { Bucket } from "./bucket.ts";
import type { OpenUpload } from "./parts.ts";

/** Its error is the SDK's own. */
export async function completeUpload(
  bucket: Bucket,
  upload: OpenUpload & { IfMatch?: string; IfNoneMatch?: string },
  parts: CompletedPart[],
): Promise<void> {
  const complete = (Parts: CompletedPart[]): Promise<unknown> =>
    bucket.send(new CompleteMultipartUploadCommand({ Bucket: bucket.name, ...upload, MultipartUpload: { Parts } }));
  try {
    await complete(parts);
  } catch (error) {
    if ((error as Error).name !== "InvalidPart") throw error;
    // Under a KMS key, a part gets a new ETag when a twin sends the same bytes again. Its checksum must still match.
    const tags = await tagsOf(bucket, upload);
    await complete(parts.map((part) => ({ ...part, ETag: tags.get(part.PartNumber!) ?? part.ETag })));
  }
}

async function tagsOf(bucket: Bucket, { Key, UploadId }: OpenUpload): Promise<Map<number, string>> {
  const tags = new Map<number, string>();
  let PartNumberMarker: string | undefined;
  do {
    const page = await bucket.send(new ListPartsCommand({ Bucket: bucket.name, Key, UploadId, PartNumberMarker }));
    for (const { PartNumber, ETag } of page.Parts ?? []) tags.set(PartNumber!, ETag!);
    PartNumberMarker = page.IsTruncated ? page.NextPartNumberMarker : undefined;
  } while (PartNumberMarker);
  return tags;
}
