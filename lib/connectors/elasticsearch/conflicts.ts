// Tells a key that is taken from one that an earlier attempt at the same rows has written.
import { isDeepStrictEqual } from "node:util";
import { failureOf } from "./bulk.ts";
import type { Complaint, SearchClient } from "./client.ts";
import type { Plan } from "./design.ts";
import type { Document } from "./documents.ts";
import { isOwnVersion, type Turn } from "./ledger.ts";

const OLD = "duplicate key: a document of the index already has this id";
const REPEATED = "duplicate key: an earlier row has this id";

interface Found {
  found?: boolean;
  _version?: number;
  _source?: unknown;
  error?: Complaint;
}

export interface Writer {
  /** The run's first version. */
  first: number;
  /** Where keys may repeat: every attempt so far, and this one's place among them. */
  turns?: { all: Turn[]; own: number };
}

export function versionOf({ first, turns }: Writer): number {
  return turns ? first + 1 + turns.own : first;
}

/** For each document, why its key is taken, if it is. */
export async function conflictsOf(
  client: SearchClient,
  { looksFirst }: Plan,
  writer: Writer,
  documents: Document[],
): Promise<(string | undefined)[]> {
  const { first, turns } = writer;
  const own = turns?.all[turns.own];
  const seen = new Set<string>();
  const doubtful: number[] = [];
  const conflicts = (await lookUp(client, documents, false)).map(({ found, _version: version = 0 }, place) => {
    if (found && !isOwnVersion(version, first) && looksFirst.forOld) return OLD;
    if (!turns) return undefined;
    const { index, id, routing } = documents[place]!;
    const key = JSON.stringify([index, id, routing]);
    if (seen.has(key) || version === versionOf(writer)) return REPEATED;
    seen.add(key);
    const other = turns.all[version - first - 1];
    if (other?.generation === own!.generation && other.sequence < own!.sequence) doubtful.push(place);
    return undefined;
  });
  // An attempt at an earlier slice may have read further than the one that won. Then it wrote this very row.
  const written = await lookUp(
    client,
    doubtful.map((place) => documents[place]!),
    true,
  );
  for (const [at, place] of doubtful.entries()) {
    if (!isDeepStrictEqual(written[at]!._source, JSON.parse(documents[place]!.source.toString())))
      conflicts[place] = REPEATED;
  }
  return conflicts;
}

async function lookUp(client: SearchClient, documents: Document[], _source: boolean): Promise<Found[]> {
  if (documents.length === 0) return [];
  const docs = documents.map(({ index, id, routing }) => ({ _index: index, _id: id, routing, _source }));
  const found = (await client.json<{ docs: Found[] }>("POST", "/_mget", { docs })).docs;
  // A row with no routing, where one is required, is refused when it is written.
  const failed = found.find(({ error }) => error && error.type !== "routing_missing_exception");
  if (failed)
    throw failureOf(client, { status: failed.error!.type === "security_exception" ? 403 : 503, error: failed.error });
  return found;
}
