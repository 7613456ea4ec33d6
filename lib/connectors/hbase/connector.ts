import type { Connector } from "../../contracts/connector.ts";
import type { Job } from "../../job/job.ts";
import { hbaseReading, hbaseWriting } from "../../job/systems/hbase.ts";
import { valuesOf } from "../../job/systems/system.ts";
import { KeyedDestination } from "../keyed/destination.ts";
import { KeyedReadBack } from "../keyed/read-back.ts";
import { KeyedSource } from "../keyed/source.ts";
import { Cluster } from "./cluster.ts";
import { HBaseReader } from "./reader.ts";
import { HBaseWriter } from "./writer.ts";

function writerFor(cluster: Cluster, { destination }: Job): HBaseWriter {
  return new HBaseWriter(cluster, valuesOf(hbaseWriting, destination), destination.create);
}

export const connector: Connector = {
  source: (link, job) => new KeyedSource(new HBaseReader(new Cluster(link), valuesOf(hbaseReading, job.source)), job),

  destination: (link, job, journal) => new KeyedDestination(writerFor(new Cluster(link), job), job, journal),

  readBack(link, job) {
    const cluster = new Cluster(link);
    const writer = writerFor(cluster, job);
    const reader = new HBaseReader(cluster, { ...writer.options, key: [] });
    return Promise.resolve(
      new KeyedReadBack(reader, writer, job, async ({ detail: { own } }, hidesKeys) => {
        const { table } = own;
        if (!(await reader.admin.exists(table))) return undefined;
        return { scope: { table, hidesKeys }, estimatedBytes: await reader.estimate(table) };
      }),
    );
  },
};
