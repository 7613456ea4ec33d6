import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { certificate } from "../certificate.ts";
import { environmentBin } from "../environments.ts";
import type { Running } from "./addresses.ts";
import { freePort, loopback } from "./free-port.ts";
import { Front } from "./front.ts";
import { hadoopJars, writeConfig } from "./hdfs.ts";
import { listens } from "./listens.ts";
import { logFile, serverFolder, supervise } from "./supervise.ts";

export interface HBaseServer {
  /** `HOST:PORT` */
  zooKeeper: string;
  superuser: string;
  /** What runs a class with HBase's own client, and this cluster's settings. */
  java: string[];
  classPath: string;
  ca: string;
  front: Front;
}

const [SERVERS_USER, SUPERUSER] = ["hbase", "tester"];
/** Where the servers listen when something stands in front of them. */
const BEHIND = "127.0.0.2";
const OPENED =
  "java.lang java.lang.reflect java.nio sun.nio.ch java.util java.util.concurrent jdk.internal.misc jdk.internal.ref".split(
    " ",
  );

/**
 * ZooKeeper, a master and a region server of HBase 2.2, from the same jar as HDFS. This version has no TLS, so
 * `guarded` puts a front before each that also takes TLS. It also turns access control on.
 */
export async function startHBase({ guarded = true } = {}): Promise<Running<HBaseServer>> {
  const folders = [
    await serverFolder("zookeeper"),
    await serverFolder("hmaster"),
    await serverFolder("hregion"),
  ] as const;
  const [home] = folders;
  const ports = [await freePort(), await freePort(), await freePort()] as const;
  const bound = guarded ? BEHIND : loopback;
  const { cert, key, pem } = certificate(home);
  const accessControl = "org.apache.hadoop.hbase.security.access.AccessController";
  await writeConfig(home, "hbase-site", {
    "hbase.cluster.distributed": true,
    "hbase.rootdir": `file://${home}/root`,
    "hbase.tmp.dir": `${home}/tmp`,
    "hbase.zookeeper.quorum": bound,
    "hbase.zookeeper.property.clientPort": ports[0],
    "hbase.unsafe.stream.capability.enforce": false,
    "hbase.procedure.store.wal.use.hsync": false,
    "hbase.wal.provider": "filesystem",
    "hbase.defaults.for.version.skip": true,
    "hbase.master.wait.on.regionservers.interval": 100,
    "hbase.master.wait.on.regionservers.timeout": 500,
    "hbase.assignment.dispatch.wait.msec": 5,
    "hbase.procedure.remote.dispatcher.delay.msec": 5,
    "hbase.regionserver.msginterval": 300,
    "hbase.client.pause": 20,
    "hbase.client.retries.number": 40,
    ...Object.fromEntries(
      (["master", "regionserver"] as const).flatMap((role, index) =>
        Object.entries({ hostname: loopback, port: ports[index + 1], "ipc.address": bound, "info.port": -1 }).map(
          ([name, value]) => [`hbase.${role}.${name}`, value],
        ),
      ),
    ),
    ...(guarded && {
      "hbase.security.authorization": true,
      "hbase.superuser": `${SERVERS_USER},${SUPERUSER}`,
      "hbase.coprocessor.master.classes": accessControl,
      "hbase.coprocessor.region.classes": accessControl,
      "hbase.server.keyvalue.maxsize": 1024 * 1024,
    }),
  });
  await writeFile(
    join(home, "zoo.cfg"),
    `dataDir=${home}/data\nclientPort=${ports[0]}\nclientPortAddress=${bound}\nmaxClientCnxns=0\nadmin.enableServer=false\nforceSync=no\nmaxSessionTimeout=300000\n`,
  );

  const classPath = [home, ...(await hadoopJars({ logs: true }))].join(":");
  const quick = guarded ? ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] : [];
  const java = [
    join(environmentBin("java17"), "java"),
    ...quick,
    ...OPENED.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
    `-DHADOOP_USER_NAME=${SERVERS_USER}`,
    "-Djava.net.preferIPv4Stack=true",
  ];
  const says = (folder: string, words: string) => async () => {
    if (!(await readFile(logFile(folder), "utf8")).includes(words)) throw new Error(`It has not said "${words}".`);
  };
  const front = new Front(BEHIND, { cert: await readFile(cert), key: await readFile(key) });
  const stops: (() => unknown)[] = [() => front.close()];
  const stop = async () => void (await Promise.all(stops.map((each) => each())));
  const start = async (name: string, folder: string, command: string[], probe: () => Promise<void>) =>
    stops.push(await supervise({ name, folder, command: [...java, "-cp", classPath, ...command], probe }));
  try {
    for (const port of guarded ? ports : []) await front.listen(port);
    const zooKeeper = "org.apache.phoenix.shaded.org.apache.zookeeper.server.ZooKeeperServerMain";
    await start("ZooKeeper", home, ["-Xmx64m", "-Dzookeeper.jmx.log4j.disable=true", zooKeeper, "zoo.cfg"], () =>
      listens(ports[0], bound),
    );
    await start(
      "HBase's master",
      folders[1],
      ["-Xmx384m", "org.apache.hadoop.hbase.master.HMaster", "start"],
      says(folders[1], "Registered as active master"),
    );
    const regionServer = [
      guarded ? "-Xmx768m" : "-Xmx2g",
      "org.apache.hadoop.hbase.regionserver.HRegionServer",
      "start",
    ];
    await start(
      "HBase's region server",
      folders[2],
      regionServer,
      says(folders[1], "Master has completed initialization"),
    );
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    address: { zooKeeper: `${loopback}:${ports[0]}`, superuser: SUPERUSER, java, classPath, ca: pem, front },
    stop,
  };
}
