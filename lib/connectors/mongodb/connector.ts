import type { Connector } from "../../contracts/connector.ts";
import { asForReading, readBackThrough } from "../documents/read-back.ts";
import { findCollection } from "./catalogue.ts";
import type { MongoTable } from "./describe.ts";
import type { Plan } from "./design.ts";
import { designTargets, MongoDestination } from "./destination.ts";
import { MongoSession } from "./session.ts";
import { MongoSource } from "./source.ts";
import { FAMILY } from "./bson/columns.ts";

export const connector: Connector = {
  source: (link, job) => new MongoSource(new MongoSession(link), job),
  destination: (link, job, journal) => new MongoDestination(new MongoSession(link), job, journal),
  readBack(link, job) {
    const session = new MongoSession(link);
    const readBack = readBackThrough(
      new MongoSource(session, job),
      (tables) => designTargets(session, asForReading(job), tables),
      async ({ name, detail, columns: all }, columns, { hidden }): Promise<MongoTable | undefined> => {
        const collection = await findCollection(session, name);
        if (!collection) return undefined;
        const { layout, identity } = detail as Plan;
        const idNames = layout.id.map((place) => all[place]!.name);
        const exact = job.source.link.url.startsWith(`${FAMILY}:`);
        return {
          name,
          columns,
          key: identity && identity.name !== "_id" ? identity.fields : idNames,
          estimatedBytes: collection.bytes,
          pinned: false,
          encodings: [],
          notes: [],
          detail: {
            collection,
            filter: {},
            projection: {},
            hidesId: false,
            splitsById: !idNames.some((column) => hidden.includes(column)),
            spelling: { exact, keepsNull: true },
          },
        };
      },
    );
    return Promise.resolve(readBack);
  },
};
