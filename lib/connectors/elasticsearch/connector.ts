import type { Connector } from "../../contracts/connector.ts";
import { asForReading, readBackThrough } from "../documents/read-back.ts";
import { SearchClient } from "./client.ts";
import { indexesBehind } from "./dated.ts";
import { describeIndexes, type SearchTable } from "./describe.ts";
import { designTargets, type Plan } from "./design.ts";
import { SearchDestination } from "./destination.ts";
import { SearchSource } from "./source.ts";
import { flavourOf } from "./views.ts";

export const connector: Connector = {
  source: (link, job) => new SearchSource(new SearchClient(link), job),
  destination: (link, job, journal) => new SearchDestination(new SearchClient(link), job, journal),
  readBack(link, job) {
    const client = new SearchClient(link);
    const readBack = readBackThrough(
      new SearchSource(client, job),
      (tables) => designTargets(client, asForReading(job), tables),
      async ({ name, detail, columns: all }, columns): Promise<SearchTable | undefined> => {
        const { dated, key } = detail as Plan;
        const found = await indexesBehind(client, name, dated?.every);
        if (found.length === 0) return undefined;
        const request = { name, flavour: await flavourOf(client), flatten: false, meta: ["_id", "_routing"] };
        const table = await describeIndexes(client, request, found);
        return {
          ...table,
          columns,
          key: key.map((place) => all[place]!.name),
          detail: { ...table.detail, isWritten: true },
        };
      },
    );
    return Promise.resolve(readBack);
  },
};
