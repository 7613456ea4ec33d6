import { grantExporting, grantReading } from "./bucket-grants.ts";
import type { Core } from "./core.ts";
import { grantRegistering } from "./glue-grants.ts";

/** Lets the functions reach what jobs name. Each may have to, if only to release a snapshot or to discard staged work. */
export function grantAccess({ scope, props, handlers }: Core): void {
  handlers.forEach((handler, name) => {
    for (const bucket of props.writeBuckets ?? []) grantExporting(bucket, handler);
    for (const bucket of props.readBuckets ?? []) if (name !== "janitor") grantReading(bucket, handler);
    for (const key of props.kmsKeys ?? []) key.grant(handler, "kms:GenerateDataKey", "kms:Decrypt");
    for (const database of props.glueDatabases ?? []) if (name !== "worker") grantRegistering(scope, database, handler);
    for (const secret of props.secrets ?? []) secret.grantRead(handler);
    for (const role of props.roles ?? []) role.grant(handler.grantPrincipal, "sts:AssumeRole");
  });
}
