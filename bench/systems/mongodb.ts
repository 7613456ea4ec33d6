import { join } from "node:path";
import { MongoClient } from "mongodb";
import { environmentBin } from "../../test/testbed/environments.ts";
import { startMongo } from "../../test/testbed/servers/mongodb.ts";
import { psql, shell } from "../shell.ts";
import { SALES_FIELDS, SALES_LIKE, SALES_TOTALS } from "./documents.ts";
import type { BenchSystem } from "./system.ts";

const TYPED =
  "_id.int64(),id.int64(),customer_id.int32(),status.string(),amount.decimal(),created_at.date_go(2006-01-02 15:04:05),email.string(),token.string(),note.string()";

export const mongodb: BenchSystem = {
  name: "MongoDB",
  rows: 600_000,
  async start({ folder, source, target, backInPostgres }) {
    const server = await startMongo();
    const link = `${server.address.url}/bench?authSource=admin`;
    const client = new MongoClient(link, { directConnection: true });
    const sales = client.db().collection("sales");
    const tool = (name: string): string =>
      `${join(environmentBin("mongodb"), name)} --quiet --uri '${link}' -c sales --type csv`;
    const totals = {
      _id: 0,
      rows: { $sum: 1 },
      customers: { $sum: "$customer_id" },
      notes: { $sum: { $strLenCP: { $ifNull: ["$note", ""] } } },
    };
    return {
      into: async () => ({
        job: { source: { link: source.url, table: "sales" }, destination: { link } },
        floorName: "psql | mongoimport",
        floor: () =>
          shell(
            `${psql(source)} -c "COPY (SELECT id, * FROM sales) TO STDOUT CSV" | ${tool("mongoimport")} --columnsHaveTypes --fields '${TYPED}' --ignoreBlanks -j 2`,
            folder,
          ),
        reset: () => sales.drop(),
        fingerprint: async () =>
          Object.values((await sales.aggregate([{ $group: totals }]).next())!)
            .slice(1)
            .join(),
        expected: String(await source.query(SALES_TOTALS)),
      }),
      from: async () => ({
        ...backInPostgres,
        job: { source: { link, table: "sales" }, destination: { link: target.url } },
        floorName: "mongoexport | psql",
        floor: () =>
          shell(
            `${tool("mongoexport")} --noHeaderLine --fields ${SALES_FIELDS} |
              ${psql(target)} -c "${SALES_LIKE}" -c "COPY sales FROM STDIN CSV" -c "ALTER TABLE sales ADD PRIMARY KEY (id)"`,
            folder,
          ),
      }),
      stop: () => client.close().then(server.stop),
    };
  },
};
