import type { LinkKind } from "../../cli/console/protocol.ts";
import type { SavedLink } from "../../lib/contracts/catalogue.ts";
import { asOptions, asText } from "../forms/schema.ts";
import { useList, useWhole, type List } from "../queries.ts";

export function urlOf(link: unknown): string {
  return typeof link === "string" ? link : asText(asOptions(link).url);
}

/** A URL with no scheme is a local path. */
export function kindOf(kinds: LinkKind[], link: unknown): LinkKind | undefined {
  const scheme = /^([a-z][a-z\d+]*):\/\//i.exec(urlOf(link))?.[1]?.toLowerCase() ?? "file";
  return kinds.find(({ schemes }) => schemes.includes(scheme));
}

export function useLinks(): List<SavedLink> {
  return useWhole(useList("links", { limit: 1000 }));
}
