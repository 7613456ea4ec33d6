import { admitToStack } from "../../functions/shared/admit.ts";
import { linksOf } from "../../lib/job/references.ts";
import { resolveJob } from "../../lib/job/resolve.ts";
import type { JobFile } from "../../lib/job/schema.ts";
import { storableLink } from "../../lib/service/catalogue/links.ts";
import type { OperationName, SaveRequest, StartRequest } from "../../lib/service/operations.ts";
import { savedLinksVia } from "../saved-links.ts";
import type { CallControl } from "./control-client.ts";

/** An operation's argument as it may leave this machine: valid, and with no password in it. */
export async function sendable(call: CallControl, name: OperationName, argument: unknown): Promise<unknown> {
  const savedLink = savedLinksVia((request) => call("link", request));
  const { document, baseFolder = "/" } = argument as Partial<SaveRequest>;
  if (document === undefined) return argument;

  if (["saveLink", "checkLink", "linkTables", "linkFolder"].includes(name)) await storableLink(document, baseFolder);
  if (name === "saveJob") {
    const context = { defaultName: "job", baseFolder, variables: {}, plannedAt: new Date(), savedLink, stored: true };
    await resolveJob(document, context);
  }
  if (!("defaultName" in (argument as object))) return { ...(argument as object), baseFolder: undefined };

  const request = argument as StartRequest;
  const plannedAt = new Date(request.plannedAt ?? Date.now());
  const { job } = await resolveJob(document, { ...request, plannedAt, savedLink, verifies: name === "verify" });
  admitToStack(job);
  // A link that nothing uses has not been checked, and may hold a password.
  const used = linksOf(job).map((link) => link.name);
  const links = Object.entries((document as JobFile).links ?? {}).filter(([name]) => used.includes(name));
  return { ...request, document: { ...(document as JobFile), links: Object.fromEntries(links) }, baseFolder: "/" };
}
