import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureEnvironment } from "../environments.ts";
import { handOver, reachableBin, unprivileged } from "./account.ts";
import type { Running } from "./addresses.ts";
import { freePort, loopback } from "./free-port.ts";
import { serverFolder, supervise } from "./supervise.ts";

/** Answers the server's HTTP origin. */
export async function startOpenSearch(heap = "512m"): Promise<Running<string>> {
  await ensureEnvironment("opensearch");
  const folder = await serverFolder("opensearch");
  const prefix = join(await reachableBin("opensearch", folder), "..");
  const home = join(prefix, "libexec/opensearch");
  const config = join(folder, "config");
  // The package leaves this empty folder out, and the server needs it.
  mkdirSync(join(home, "plugins"), { recursive: true });
  cpSync(join(home, "config"), config, { recursive: true });
  // Without the lines that would write logs into the package.
  writeFileSync(
    join(config, "jvm.options"),
    readFileSync(join(config, "jvm.options"), "utf8").replace(/^.*logs\/.*$/gm, ""),
  );
  const port = await freePort();
  const settings = {
    "network.host": loopback,
    "http.port": port,
    "transport.port": await freePort(),
    "discovery.type": "single-node",
    "path.data": join(folder, "data"),
    "path.logs": join(folder, "logs"),
    "cluster.routing.allocation.disk.threshold_enabled": false,
  };
  writeFileSync(join(config, "opensearch.yml"), JSON.stringify(settings));
  handOver(folder);
  const address = `http://${loopback}:${port}`;
  const stop = await supervise({
    name: "OpenSearch",
    folder,
    account: unprivileged,
    command: [join(home, "bin/opensearch")],
    env: {
      OPENSEARCH_JAVA_HOME: join(prefix, "lib/jvm"),
      OPENSEARCH_PATH_CONF: config,
      OPENSEARCH_TMPDIR: folder,
      OPENSEARCH_JAVA_OPTS: `-Xms${heap} -Xmx${heap}`,
    },
    async probe() {
      const { status } = await fetch(`${address}/_cluster/health?wait_for_status=yellow`, {
        signal: AbortSignal.timeout(5000),
      });
      if (status !== 200) throw new Error(`The health check answered ${status}.`);
    },
  });
  return { address, stop };
}
