import { dirname } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { failure } from "../files/harness.ts";
import { openSource, readAll } from "../support/open-ends.ts";
import { certificate } from "../testbed/certificate.ts";
import { createDatabaseOn, type Database } from "../testbed/database.ts";
import { startMysql } from "../testbed/servers/mysql.ts";
import { startPostgres } from "../testbed/servers/postgres.ts";

const SERVERS = {
  postgres: {
    start: () => startPostgres(),
    serve: (cert: string, key: string) => [
      `ALTER SYSTEM SET ssl_cert_file = '${cert}'`,
      `ALTER SYSTEM SET ssl_key_file = '${key}'`,
      "ALTER SYSTEM SET ssl = on",
      "SELECT pg_reload_conf()",
    ],
    serving: "SHOW ssl_key_file",
    version: "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
  },
  mysql: {
    start: () => startMysql(),
    serve: (cert: string, key: string) => [
      `SET GLOBAL ssl_ca = '${cert}', ssl_cert = '${cert}', ssl_key = '${key}'`,
      "ALTER INSTANCE RELOAD TLS",
    ],
    serving: "SELECT @@ssl_key",
    version: "SELECT variable_value FROM performance_schema.session_status WHERE variable_name = 'Ssl_version'",
  },
};

describe.each(["postgres", "mysql"] as const)("TLS to %s", (engine) => {
  const { start, serve, serving, version } = SERVERS[engine];
  let database: Database;
  let folder: string;

  beforeAll(async () => {
    const { address, stop } = await start();
    folder = dirname(address.log);
    database = await createDatabaseOn(engine, address);
    return stop;
  });

  /** Answers the authority that vouches for the server from now on. */
  async function serveAs(name: string, subject: string): Promise<string> {
    const { cert, key, pem } = certificate(folder, name, subject);
    for (const sql of serve(cert, key)) await database.query(sql);
    await expect.poll(() => database.query(serving), { timeout: 20_000 }).toEqual([[key]]);
    return pem;
  }

  async function read(host: string, options: object, query = version) {
    const { source, table } = await openSource({ url: database.url.replace("127.0.0.1", host), ...options }, { query });
    return (await readAll(source, table)).rows.flat();
  }
  const encrypted = [expect.stringMatching(/^TLSv1/)];

  test.each([
    ["name", "DNS:localhost", "localhost", "127.0.0.1"],
    ["address", "IP:127.0.0.1", "127.0.0.1", "localhost"],
  ])("is verified by the %s in the certificate, and by no other", async (name, subject, right, wrong) => {
    const ca = await serveAs(name, subject);
    expect(await read(right, { ca })).toEqual(encrypted);
    await expect(read(wrong, { ca })).rejects.toMatchObject(failure("refused", /does not match certificate/));
  });

  test("is refused under another authority, unless the link says unverified", async () => {
    await serveAs("unknown", "IP:127.0.0.1");
    const other = certificate(folder, "other", "IP:127.0.0.1").pem;
    for (const options of [{ ca: other }, { tls: "verify" }]) {
      await expect(read("127.0.0.1", options)).rejects.toMatchObject(
        failure("refused", /certificate authority as the link's ca/),
      );
    }
    expect(await read("127.0.0.1", { tls: "unverified" })).toEqual(encrypted);
    expect(await read("127.0.0.1", {})).not.toEqual(encrypted);
  });

  test("carries more rows than the reader buffers", async () => {
    const ca = await serveAs("bulk", "IP:127.0.0.1");
    const query =
      "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900) SELECT repeat('x', 9000) AS s FROM n";
    expect(await read("127.0.0.1", { ca }, query)).toEqual(Array(900).fill("x".repeat(9000)));
  });
});
