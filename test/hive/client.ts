// An independent client, with which the tests fill and inspect tables.
import hive from "hive-driver";
import type { Row } from "../testbed/index.ts";

const { TCLIService, TCLIService_types: types } = hive.thrift;

export interface HiveClient {
  /** Runs each in turn, and answers the rows of the last. Its columns must be strings. */
  sql(...statements: string[]): Promise<Row[]>;
  close(): void;
}

export async function connectHive(address: string): Promise<HiveClient> {
  const [host, port] = address.split(":");
  const client = new hive.HiveClient(TCLIService, types);
  client.on("error", () => undefined);
  const login = new hive.auth.PlainTcpAuthentication({ username: "tester", password: "none" });
  await client.connect({ host: host!, port: Number(port) }, new hive.connections.TcpConnection(), login);
  const session = await client.openSession({ client_protocol: types.TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V10 });
  const utils = new hive.HiveUtils(types);

  async function run(statement: string): Promise<Row[]> {
    const operation = await session.executeStatement(statement, { runAsync: false });
    operation.setMaxRows(10_000);
    await utils.waitUntilReady(operation);
    await utils.fetchAll(operation);
    await operation.close();
    return operation.getData().flatMap(({ columns = [] }) => {
      const strings = columns.flatMap(({ stringVal }) => stringVal ?? []);
      return (strings[0]?.values ?? []).map((_, row) =>
        strings.map(({ values, nulls }) => ((nulls[row >> 3]! >> (row & 7)) & 1 ? null : values[row])),
      );
    });
  }
  await run("SET spark.sql.session.timeZone=UTC");
  return {
    async sql(...statements) {
      let rows: Row[] = [];
      for (const statement of statements) rows = await run(statement);
      return rows;
    },
    close: () => void client.close(),
  };
}
