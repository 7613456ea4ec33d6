import { onTestFinished } from "vitest";
import type { FileStore } from "../../lib/contracts/file-store.ts";
import { Expander } from "../../lib/job/expander.ts";
import type { Link } from "../../lib/job/job.ts";
import type { LinkOptions } from "../../lib/job/link-schema.ts";
import { resolveLink } from "../../lib/job/resolve-link.ts";
import { connectorFor } from "../../lib/service/connectors.ts";
import { openLink } from "../../lib/service/credentials.ts";

export function withCredentials(link: Link, typed: string | undefined, environment: Record<string, string> = {}) {
  return openLink(link, "source", { environment, typed: new Map(typed === undefined ? [] : [[link.url, typed]]) });
}

/** The store of a link as a job writes it, and the path that the link names in it. */
export async function openStore(
  written: object | string,
  environment?: Record<string, string>,
): Promise<{ store: FileStore; base: string }> {
  const expand = new Expander({}, {}, { plannedAt: new Date(), timeZone: "UTC" });
  const { link, base, typedPassword } = await resolveLink("link", written as LinkOptions, { expand, baseFolder: "/" });
  const store = (await connectorFor(link)).files!(await withCredentials(link, typedPassword, environment));
  onTestFinished(() => store.close());
  return { store, base };
}
