import { ListMultipartUploadsCommand, ListPartsCommand } from "@aws-sdk/client-s3";
import type { Bucket } from "../testbed/index.ts";

/** The keys of a bucket's unfinished uploads. */
export async function openUploadsIn({ client, name }: Pick<Bucket, "client" | "name">): Promise<string[]> {
  const { Uploads = [] } = await client.send(new ListMultipartUploadsCommand({ Bucket: name }));
  // MinIO lists those of other buckets too.
  const own = Uploads.map(({ Key, UploadId }) =>
    client.send(new ListPartsCommand({ Bucket: name, Key, UploadId })).then(
      () => [Key!],
      (error) => (error.name === "NoSuchUpload" ? [] : Promise.reject(error)),
    ),
  );
  return (await Promise.all(own)).flat();
}
