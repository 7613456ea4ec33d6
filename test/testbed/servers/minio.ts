import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { environmentBin } from "../environments.ts";
import type { Running, S3Server } from "./addresses.ts";
import { freePort, loopback } from "./free-port.ts";
import { logFile, serverFolder, supervise } from "./supervise.ts";

/** `kmsKey` names a key for SSE-KMS. `like` gives it the credentials of another server. */
export async function startMinio({ kmsKey, like }: { kmsKey?: string; like?: S3Server } = {}): Promise<
  Running<S3Server>
> {
  const folder = await serverFolder("minio");
  const listenAddress = `${loopback}:${await freePort()}`;
  const address: S3Server = {
    endpoint: `http://${listenAddress}`,
    region: "us-east-1",
    accessKeyId: "tester",
    secretAccessKey: like?.secretAccessKey ?? randomBytes(12).toString("hex"),
    log: logFile(folder),
  };
  const stop = await supervise({
    name: "MinIO",
    folder,
    command: [join(environmentBin("servers"), "minio"), "server", "--address", listenAddress, join(folder, "data")],
    env: {
      MINIO_ROOT_USER: address.accessKeyId,
      MINIO_ROOT_PASSWORD: address.secretAccessKey,
      ...(kmsKey && { MINIO_KMS_SECRET_KEY: `${kmsKey}:${randomBytes(32).toString("base64")}` }),
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
    },
    async probe() {
      // The "live" and "ready" checks pass before the storage is usable.
      const { status } = await fetch(`${address.endpoint}/minio/health/cluster`, { signal: AbortSignal.timeout(5000) });
      if (status !== 200) throw new Error(`The health check answered ${status}.`);
    },
  });
  return { address, stop };
}
