import { admitToStack } from "../../functions/shared/admit.ts";
import { resolveJob } from "../../lib/job/resolve.ts";
import type { JobFile } from "../../lib/job/schema.ts";
import type { StartRequest } from "../../lib/service/operations.ts";

/** The request as it may leave this machine: valid, and with no password in it. */
export async function sendable(request: StartRequest): Promise<StartRequest> {
  const { job } = await resolveJob(request.document, {
    ...request,
    plannedAt: new Date(request.plannedAt ?? Date.now()),
  });
  admitToStack(job);

  // A link that nothing uses has not been checked, and may hold a password.
  const document = request.document as JobFile;
  const used: unknown[] = [
    document.source,
    document.destination,
    document.dirty,
    typeof document.source.list === "object" ? document.source.list : undefined,
    ...Object.values(document.lookups ?? {}),
  ].map((user) => user?.link);
  used.push(...(document.source.shards?.links ?? []));
  const links = Object.fromEntries(Object.entries(document.links ?? {}).filter(([name]) => used.includes(name)));
  return { ...request, document: { ...document, links }, baseFolder: "/" };
}
