import { randomBytes } from "node:crypto";
import { MongoClient, type Db, type Document } from "mongodb";
import { onTestFinished } from "vitest";
import { Proxy } from "../faults/proxy.ts";
import { sorted } from "../support/databases.ts";
import type { Place } from "../support/places.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { startMongo } from "../testbed/servers/mongodb.ts";

export const mongoServer = onDemand(startMongo);

export interface Mongo {
  url: string;
  db: Db;
  /** With each value's own BSON type. */
  documents(collection?: string): Promise<Document[]>;
  collections(): Promise<string[]>;
}

export async function mongoWith(collections: Record<string, Document[]> = {}): Promise<Mongo> {
  const name = `d${randomBytes(6).toString("hex")}`;
  const url = `${(await mongoServer()).url}/${name}?authSource=admin`;
  const client = new MongoClient(url, { directConnection: true });
  onTestFinished(() => client.close());
  const db = client.db();
  for (const [collection, documents] of Object.entries(collections)) {
    await db.createCollection(collection);
    if (documents.length > 0) await db.collection(collection).insertMany(documents);
  }
  return {
    url,
    db,
    documents: (collection = "t") =>
      db.collection(collection).find({}, { promoteValues: false, bsonRegExp: true }).sort({ _id: 1 }).toArray(),
    collections: async () => (await db.listCollections().toArray()).map((each) => each.name).sort(),
  };
}

export async function mongoPlace(): Promise<Place> {
  const { url, db, collections } = await mongoWith();
  const proxy = await Proxy.before(url);
  return {
    schemaless: true,
    link: { url: proxy.url },
    source: (table) => ({ table, mongodb: { projection: { _id: 0 } } }),
    destination: (table) => ({ table }),
    async put(name, { columns, rows }) {
      await db.createCollection(name);
      const documents = rows.map((row) =>
        Object.fromEntries(row.map((value, place) => [columns[place], place ? value : Number(value)])),
      );
      if (rows.length > 0) await db.collection(name).insertMany(documents);
    },
    async get(name) {
      if (!(await collections()).includes(name)) return undefined;
      const documents = await db
        .collection(name)
        .find({}, { projection: { _id: 0 } })
        .toArray();
      const columns = [...new Set(documents.flatMap(Object.keys))];
      return {
        columns,
        rows: sorted(documents.map((each) => columns.map((column) => each[column]?.toString() ?? null))),
      };
    },
    leftovers: async () => (await collections()).filter((name) => name.startsWith("_")),
    cutShort: async () => void proxy.trap("after", (request) => request.includes("getMore")).then(({ cut }) => cut()),
  };
}
