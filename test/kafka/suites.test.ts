import { Cluster } from "../../lib/connectors/kafka/cluster.ts";
import { describeSource } from "../conformance/source-suite.ts";
import { wrap } from "../engine/intercept.ts";
import { describeFaults } from "../faults/place-suite.ts";
import type { Content, Place } from "../support/places.ts";
import { onDemand } from "../testbed/file-servers.ts";
import { startMockCluster } from "./mock.ts";

wrap(Cluster.prototype, "database", ["partitions", "offsets", "fetch"]);

const mock = onDemand(startMockCluster);
const PARTITIONS = 7;
const unwritable = (): never => {
  throw new Error("Kafka is only read.");
};

async function topicPlace(format: "json" | "csv"): Promise<Place> {
  const cluster = await mock();
  const topics = new Map<string, { topic: string; columns: string[] }>();
  const valueOf = (columns: string[], row: Content["rows"][number]): string =>
    format === "json"
      ? JSON.stringify(Object.fromEntries(columns.map((name, place) => [name, row[place]])))
      : row.map((value) => (value === null ? "" : `"${value.replaceAll('"', '""')}"`)).join();
  return {
    link: { url: cluster.url },
    ...(format === "json" && { schemaless: true }),
    source(name) {
      const { topic = name, columns = ["id"] } = topics.get(name) ?? {};
      return { table: topic, ...(format === "csv" && { csv: { columns } }) };
    },
    async put(name, { columns, rows }) {
      const topic = await cluster.createTopic(PARTITIONS);
      topics.set(name, { topic, columns });
      await cluster.produce(
        topic,
        rows.map((row, index) => ({ value: valueOf(columns, row), partition: index % PARTITIONS })),
      );
    },
    /** Retention then removes the oldest. */
    async cutShort(name) {
      await cluster.produce(topics.get(name)!.topic, Array(6).fill({ value: "x".repeat(900_000) }));
    },
    destination: unwritable,
    get: unwritable,
    leftovers: unwritable,
  };
}

describeSource((["json", "csv"] as const).map((format) => [`Kafka (${format})`, () => topicPlace(format)]));
describeFaults("Kafka", () => topicPlace("json"), { writes: false });
