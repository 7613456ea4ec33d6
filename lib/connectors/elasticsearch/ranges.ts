// Cuts indexes by shard, and a shard by Lucene's document numbers, which stay as they are within a point in time.
// The server's own finer slices would go through every _id again for each page.
import type { Sizing, Split } from "../../contracts/source.ts";
import { pathOf, type SearchClient } from "./client.ts";
import type { SearchTable } from "./describe.ts";
import { lastPlace } from "./hits.ts";

export const DOCUMENTS_PER_SHARD = 2 ** 32;

/** The documents of one shard from one number, and below another. A shard's last range is open. */
export interface Range {
  /** Its place in `Detail.indexes`. */
  index: number;
  shard: number;
  from: number;
  to?: number;
}

export async function cutRanges(
  client: SearchClient,
  { detail }: SearchTable,
  sizing: Sizing,
): Promise<Split<Range[]>[]> {
  const unbroken = detail.flavour === "scroll";
  const splits: Split<Range[]>[] = [];
  for (const [index, { name, shards, count }] of detail.indexes.entries()) {
    const shardBytes = (count * detail.documentBytes) / shards;
    const pieces = sizing.single || unbroken ? 1 : Math.max(Math.ceil(shardBytes / sizing.splitBytes), 1);
    for (let shard = 0; shard < shards; shard++) {
      const step = pieces > 1 ? Math.ceil((await numbersIn(client, name, shard)) / pieces) : 0;
      for (let piece = 0; piece < pieces; piece++) {
        const bytes = Math.ceil(shardBytes / pieces);
        const last = splits.at(-1);
        if (!last || (!sizing.single && last.estimatedBytes + bytes > sizing.splitBytes))
          splits.push({ estimatedBytes: 0, unbroken, detail: [] });
        splits.at(-1)!.estimatedBytes += bytes;
        splits
          .at(-1)!
          .detail.push({ index, shard, from: piece * step, to: piece + 1 < pieces ? (piece + 1) * step : undefined });
      }
    }
  }
  return splits;
}

/** Only an estimate, which decides no more than how even the ranges are. */
async function numbersIn(client: SearchClient, index: string, shard: number): Promise<number> {
  const body = { size: 1, sort: [{ _doc: "desc" }], _source: false, track_total_hits: false };
  return (lastPlace(await client.send("POST", `${pathOf(index)}/_search?preference=_shards:${shard}`, body)) ?? 0) + 1;
}
