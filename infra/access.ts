import type { Core } from "./core.ts";
import { grantRegistering } from "./glue-grants.ts";
import { grantSecret } from "./secret-grants.ts";
import type { StackLink } from "./stack-link.ts";

/** Lets the functions reach what jobs name. Each may have to, if only to release a snapshot or to discard staged work. */
export function grantAccess({ scope, props, handlers }: Core, links: StackLink[]): void {
  handlers.forEach((handler, name) => {
    if (name === "declare") return;
    for (const link of links) link.grant(handler);
    for (const key of props.keys ?? []) grantSecret(scope, key, handler);
    for (const key of props.kmsKeys ?? []) key.grant(handler, "kms:GenerateDataKey", "kms:Decrypt");
    for (const database of props.glueDatabases ?? []) if (name !== "worker") grantRegistering(scope, database, handler);
  });
}
