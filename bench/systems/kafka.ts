import { join } from "node:path";
import { startMockCluster } from "../../test/kafka/mock.ts";
import { ensureUnpacked, librariesOf } from "../../test/testbed/debian.ts";
import { ensureEnvironment } from "../../test/testbed/environments.ts";
import { testbedFolder } from "../../test/testbed/paths.ts";
import { psql, shell } from "../shell.ts";
import type { BenchSystem } from "./system.ts";

/** A partition of the mock keeps 5 MB. */
const ROWS_PER_PARTITION = 15_000;
/** With marks that no line of JSON holds, CSV passes each line as it is. */
const AS_IT_IS = String.raw`(FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02')`;

export const kafka: BenchSystem = {
  name: "Kafka",
  rows: 1_500_000,
  async start({ folder, source, target, rows, backInPostgres }) {
    await ensureEnvironment("kafka");
    ensureUnpacked("kcat", ["kcat"]);
    const { address: cluster, stop } = await startMockCluster(1);
    const topic = await cluster.createTopic(Math.ceil(rows / ROWS_PER_PARTITION));
    const kcat = `LD_LIBRARY_PATH=${librariesOf("kcat")} ${join(testbedFolder, "kcat/usr/bin/kcat")} -q -b ${cluster.broker} -t ${topic}`;
    await shell(
      `${psql(source)} -c "COPY (SELECT row_to_json(sales) FROM sales) TO STDOUT ${AS_IT_IS}" | split -l ${ROWS_PER_PARTITION} - messages-
       partition=0
       for file in messages-*; do ${kcat} -P -p $((partition++)) -l $file; rm $file; done`,
      folder,
    );
    return {
      stop,
      from: async () => ({
        job: {
          source: { link: cluster.url, table: topic, onlyNew: false },
          destination: { link: target.url, table: "sales" },
        },
        floorName: "kcat and psql, piped into one text column",
        floor: () =>
          shell(
            `${psql(target)} -c 'CREATE TABLE sales (message text)'
             ${kcat} -C -o beginning -c ${rows} -X queued.min.messages=${rows} -X queued.max.messages.kbytes=2000000 |
               ${psql(target)} -c "COPY sales FROM STDIN ${AS_IT_IS}"`,
            folder,
          ),
        ...backInPostgres,
        floorOutcome: {
          reset: backInPostgres.reset,
          fingerprint: async () => String(await target.query("SELECT count(*) FROM sales")),
          expected: String(rows),
        },
      }),
    };
  },
};
