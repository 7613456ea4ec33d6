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
/** The table that the job infers. */
const COLUMNS = `id bigint, customer_id bigint, status text, amount numeric, created_at timestamp(6), email text,
  token text, note text`;

/** The job reads JSON. The floor reads the same rows from a second topic, where they are already in COPY's own text. */
export const kafka: BenchSystem = {
  name: "Kafka",
  rows: 1_500_000,
  async start({ folder, source, target, rows, backInPostgres }) {
    await ensureEnvironment("kafka");
    ensureUnpacked("kcat", ["kcat"]);
    const { address: cluster, stop } = await startMockCluster(1);
    const kcat = `LD_LIBRARY_PATH=${librariesOf("kcat")} ${join(testbedFolder, "kcat/usr/bin/kcat")} -q -b ${cluster.broker}`;
    const topicOf = async (copy: string): Promise<string> => {
      const topic = await cluster.createTopic(Math.ceil(rows / ROWS_PER_PARTITION));
      await shell(
        `${psql(source)} -c "${copy}" | split -l ${ROWS_PER_PARTITION} - messages-
         partition=0
         for file in messages-*; do ${kcat} -t ${topic} -P -p $((partition++)) -l $file; rm $file; done`,
        folder,
      );
      return topic;
    };
    const json = await topicOf(`COPY (SELECT row_to_json(sales) FROM sales) TO STDOUT ${AS_IT_IS}`);
    const text = await topicOf("COPY sales TO STDOUT");
    return {
      stop,
      from: async () => ({
        job: {
          source: { link: cluster.url, table: json, onlyNew: false },
          destination: { link: target.url, table: "sales" },
        },
        floorName: "kcat and psql, piped, of messages in COPY's text",
        floor: () =>
          shell(
            `${kcat} -t ${text} -C -o beginning -c ${rows} -X queued.min.messages=${rows} -X queued.max.messages.kbytes=2000000 |
               ${psql(target)} -c 'CREATE TABLE sales (${COLUMNS})' -c 'COPY sales FROM STDIN'`,
            folder,
          ),
        ...backInPostgres,
      }),
    };
  },
};
