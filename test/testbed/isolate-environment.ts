import { devNull } from "node:os";
import type { S3Server } from "./servers/addresses.ts";

/** Keeps this process and its children away from the developer's own AWS account, databases and SSH agent. */
export function isolateEnvironment(minio: S3Server): void {
  for (const name of Object.keys(process.env)) {
    if (/^(AWS_|AMAZON_|CDK_DEFAULT_|PG[A-Z]|MYSQL_|SSH_)/.test(name)) delete process.env[name];
  }
  Object.assign(process.env, {
    AWS_ACCESS_KEY_ID: minio.accessKeyId,
    AWS_SECRET_ACCESS_KEY: minio.secretAccessKey,
    AWS_REGION: minio.region,
    AWS_DEFAULT_REGION: minio.region,
    AWS_ENDPOINT_URL: minio.endpoint,
    AWS_ENDPOINT_URL_S3: minio.endpoint,
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: "true",
    CDK_DISABLE_CLI_TELEMETRY: "true",
  });
}
