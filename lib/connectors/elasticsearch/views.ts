// The three ways in which servers keep an index still while it is read.
import { FerrylineError } from "../../contracts/errors.ts";
import { HOLD_SECONDS } from "../../contracts/source.ts";
import { pathOf, SearchError, unless, type SearchClient } from "./client.ts";

export const KEEP_ALIVE = `${HOLD_SECONDS}s`;

/** A point in time as either product has it, or for a server too old for that, a scroll. */
export type Flavour = "elastic" | "opensearch" | "scroll";

export async function flavourOf(client: SearchClient): Promise<Flavour> {
  type About = { version?: { number: string; distribution?: string } };
  // Any server scrolls, so that serves a user who may not ask.
  const { version } = (await client.json<About>("GET", "/").catch(unless(403))) ?? {};
  const [major = 0, minor = 0] = version?.number.split(".").map(Number) ?? [];
  const isSince = (first: number, second: number): boolean => major > first || (major === first && minor >= second);
  if (version?.distribution === "opensearch") return isSince(2, 4) ? "opensearch" : "scroll";
  return isSince(7, 12) ? "elastic" : "scroll";
}

export async function openPoint(client: SearchClient, flavour: Flavour, index: string): Promise<string> {
  const endpoint = flavour === "elastic" ? "_pit?" : "_search/point_in_time?allow_partial_pit_creation=false&";
  const answer = await client.json<{ id?: string; pit_id?: string }>(
    "POST",
    `${pathOf(index)}/${endpoint}keep_alive=${KEEP_ALIVE}`,
  );
  return (answer.id ?? answer.pit_id)!;
}

export async function closePoint(client: SearchClient, flavour: Flavour, id: string): Promise<void> {
  const closing =
    flavour === "elastic"
      ? client.send("DELETE", "/_pit", { id })
      : client.send("DELETE", "/_search/point_in_time", { pit_id: [id] });
  await closing.catch(unless(404));
}

/** Also keeps the point alive. Throws `redo` when it is gone. */
export async function searchAt(client: SearchClient, id: string, body: object): Promise<Buffer> {
  const pit = { id, keep_alive: KEEP_ALIVE };
  try {
    return await client.send("POST", "/_search?allow_partial_search_results=false", {
      ...body,
      pit,
      track_total_hits: false,
    });
  } catch (error) {
    if (!(error instanceof SearchError && (error.status === 404 || error.type === "search_context_missing_exception")))
      throw error;
    throw new FerrylineError("redo", `The point in time at which ${client.link.url} was read has ended.`);
  }
}
