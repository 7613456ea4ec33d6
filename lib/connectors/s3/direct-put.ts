import type { Readable } from "node:stream";
import type { S3Client } from "@aws-sdk/client-s3";
import aws4 from "aws4";

/** Where the SDK sent a request, and for which region it signed. */
export interface Route {
  protocol: string;
  hostname: string;
  port?: number;
  host: string;
  /** What comes before the key in the path. */
  prefix: string;
  region: string;
}

/**
 * Sends a PUT over the SDK's connections and with its credentials, but past its middleware, which costs more than all
 * the rest of a small file's copy. Answers the status.
 */
export async function putDirectly(
  { config }: S3Client,
  { host, prefix, region, ...server }: Route,
  object: { encodedKey: string; headers: Record<string, string>; body: Buffer },
  abortSignal: AbortSignal,
): Promise<number> {
  const { encodedKey, body } = object;
  const path = prefix + encodedKey;
  const unsigned = { host, "content-length": String(body.length), "x-amz-content-sha256": "UNSIGNED-PAYLOAD" };
  const { headers } = aws4.sign(
    { service: "s3", region, method: "PUT", path, headers: { ...unsigned, ...object.headers } },
    await config.credentials(),
  );
  const request = { ...server, method: "PUT", path, headers, body };
  const handled = (await config.requestHandler.handle(request, { abortSignal })) as {
    response: { statusCode: number; body: Readable };
  };
  handled.response.body.on("error", () => {}).resume();
  return handled.response.statusCode;
}
