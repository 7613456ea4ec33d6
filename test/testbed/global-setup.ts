import { mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { ensureEnvironments, runsAll } from "./environments.ts";
import type { Running, Servers } from "./servers/addresses.ts";
import { vsftpd } from "./servers/ftp.ts";
import { logIn } from "./servers/sql-server.ts";
import { startServers } from "./servers/start-servers.ts";

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  await ensureEnvironments();
  const file = process.env.FERRYLINE_TEST_SERVERS;
  const { address: servers, stop } = file ? await reuseServers(file) : await startServers();
  if (!servers.mariadb) console.warn("MariaDB is not installed (no mariadbd), so its tests are skipped.");
  if (!vsftpd) console.warn("vsftpd is not installed, so FTP is tested against pyftpdlib alone.");
  if (!runsAll) console.warn("The tests of HDFS are skipped. `npm run test:all` runs them.");
  project.provide("servers", servers);
  project.provide("scratchFolder", scratchFolder());
  return stop;
}

function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "ferryline-tests-"));
  // On Ctrl-C, Vitest exits without running the teardown.
  process.once("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

async function reuseServers(file: string): Promise<Running<Servers>> {
  try {
    const address = JSON.parse(await readFile(file, "utf8")) as Servers;
    await logIn(address.postgres);
    return { address, stop: async () => {} };
  } catch (cause) {
    const advice = "Start them with `npm run servers`, or unset the variable.";
    throw new Error(`FERRYLINE_TEST_SERVERS names ${file}, which leads to no running servers. ${advice}`, { cause });
  }
}
