import { createDatabaseOn } from "../../test/clickhouse/database.ts";
import { startDebianServer } from "../../test/clickhouse/servers.ts";
import { psql, shell } from "../shell.ts";
import type { BenchSystem } from "./system.ts";

const COLUMNS = `id Int64, customer_id Nullable(Int32), status Nullable(String), amount Nullable(Decimal(12, 2)),
  created_at Nullable(DateTime('UTC')), email Nullable(String), token Nullable(String), note Nullable(String)`;
const IN_POSTGRES = `id bigint, customer_id int, status text, amount numeric(12,2), created_at timestamptz, email text,
  token text, note text`;

export const clickhouse: BenchSystem = {
  name: "ClickHouse",
  rows: 1_500_000,
  async start({ folder, source, target, backInPostgres }) {
    const { address, stop } = await startDebianServer();
    const database = await createDatabaseOn(address);
    const client = `${address.client} --database ${database.name}`;
    const [sums] = await source.query(
      `SELECT count(*), sum(id), sum(customer_id), sum(amount), sum(extract(epoch FROM created_at))::bigint,
         sum(octet_length(status || email || token)), sum(octet_length(note)), count(note) FROM sales`,
    );
    const floorName = "psql and clickhouse-client, piped";
    return {
      stop,
      into: async () => ({
        job: { source: { link: source.url, table: "sales" }, destination: { link: database.url } },
        floorName,
        floor: () =>
          shell(
            `${client} -q "CREATE TABLE sales (${COLUMNS}) ENGINE = MergeTree() ORDER BY id"
             ${psql(source)} -c 'COPY sales TO STDOUT' | ${client} -q 'INSERT INTO sales FORMAT TabSeparated'`,
            folder,
          ),
        reset: () => database.run("DROP TABLE IF EXISTS sales"),
        fingerprint: () =>
          database.run(
            `SELECT count(), sum(id), sum(customer_id), sum(amount), sum(toUInt32(created_at)),
               sum(length(status) + length(email) + length(token)), sum(length(note)), count(note) FROM sales`,
          ),
        expected: `${sums!.join("\t")}\n`,
      }),
      from: async () => ({
        job: { source: { link: database.url, table: "sales" }, destination: { link: target.url } },
        floorName,
        floor: () =>
          shell(
            `${psql(target)} -c 'CREATE TABLE sales (${IN_POSTGRES})'
             ${client} -q 'SELECT * FROM sales' | PGTZ=UTC ${psql(target)} -c 'COPY sales FROM STDIN'`,
            folder,
          ),
        ...backInPostgres,
      }),
    };
  },
};
