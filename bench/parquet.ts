import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ensureEnvironment, environmentBin } from "../test/testbed/environments.ts";
import type { Path } from "./paths.ts";
import { shell } from "./shell.ts";

const PEER = `
import sys, connectorx, pyarrow.parquet as pq
url, table, path = sys.argv[1:]
rows = connectorx.read_sql(url, f"SELECT * FROM {table}", return_type="arrow", partition_on="id", partition_num=2)
pq.write_table(rows, path)
`;

/** The peer turns decimals into doubles, so this looks only at what both keep. */
const FINGERPRINT = `
import sys, pyarrow as pa, pyarrow.compute as pc, pyarrow.parquet as pq
rows = pq.read_table(sys.argv[1])
texts = [column for column in rows.columns if pa.types.is_string(column.type) or pa.types.is_large_string(column.type)]
print(rows.num_rows, pc.sum(rows["id"]), sum(pc.sum(pc.binary_length(column)).as_py() for column in texts), sep=",", end="")
`;

export const parquetExport: Path = {
  name: "PostgreSQL to Parquet",
  peerName: "ConnectorX + pyarrow",
  mustReach: 1,
  async set({ folder, postgresSource }, { name }) {
    await ensureEnvironment("connectorx");
    const python = join(environmentBin("connectorx"), "python");
    await writeFile(join(folder, "peer.py"), PEER);
    await writeFile(join(folder, "fingerprint.py"), FINGERPRINT);
    const lengths = ["status", "email", "token", "note"].map((column) => `sum(octet_length(${column}))`).join(" + ");
    return {
      copy: [postgresSource.url, "parquet/", "--table", name, "--format", "parquet"],
      peer: `mkdir parquet && ${python} peer.py ${postgresSource.url} ${name} parquet/peer.parquet`,
      reset: () => rm(join(folder, "parquet"), { recursive: true, force: true }),
      fingerprint: async () => (await shell(`${python} fingerprint.py parquet`, folder)).stdout,
      expected: String(await postgresSource.query(`SELECT count(*), sum(id), ${lengths} FROM ${name}`)),
    };
  },
};
