import { mkdir, readdir, writeFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { join } from "node:path";
import { certificate, openssl } from "../certificate.ts";
import { environmentBin } from "../environments.ts";
import type { Running } from "./addresses.ts";
import { freePort, loopback } from "./free-port.ts";
import { listens } from "./listens.ts";
import { serverFolder, supervise } from "./supervise.ts";

export interface HdfsServer {
  /** `HOST:PORT` of WebHDFS, without and with TLS. */
  plain: string;
  secure: string;
  superuser: string;
  ca: string;
}

/** A NameNode and a DataNode of Hadoop 3.1. conda-forge has their classes only inside one of Trino's plug-ins. */
export async function startHdfs(): Promise<Running<HdfsServer>> {
  const [name, data] = [await serverFolder("namenode"), await serverFolder("datanode")];
  const [http, https, rpc] = [await freePort(), await freePort(), await freePort()];
  const anyPort = `${loopback}:0`;
  const { cert, key, pem } = certificate(name);
  const keystore = join(name, "keystore.p12");
  const oldCiphers = ["-certpbe", "PBE-SHA1-3DES", "-keypbe", "PBE-SHA1-3DES", "-macalg", "sha1"];
  openssl("pkcs12", "-export", "-in", cert, "-inkey", key, "-out", keystore, "-passout", "pass:testing", ...oldCiphers);

  await writeConfig(name, "ssl-server", {
    "ssl.server.keystore.location": keystore,
    "ssl.server.keystore.type": "pkcs12",
    "ssl.server.keystore.password": "testing",
    "ssl.server.keystore.keypassword": "testing",
  });
  await writeConfig(name, "core-site", {
    "fs.defaultFS": `hdfs://${loopback}:${rpc}`,
    "hadoop.ssl.enabled.protocols": "TLSv1.2",
  });
  await writeConfig(name, "hdfs-site", {
    "dfs.replication": 1,
    // So that a few files fill several pages of a listing.
    "dfs.ls.limit": 3,
    "dfs.http.policy": "HTTP_AND_HTTPS",
    "dfs.namenode.name.dir": `file://${name}/name`,
    "dfs.namenode.http-address": `${loopback}:${http}`,
    "dfs.namenode.https-address": `${loopback}:${https}`,
    "dfs.namenode.edits.noeditlogchannelflush": true,
    "dfs.datanode.data.dir": `file://${data}/data`,
    "dfs.datanode.hostname": loopback,
    ...Object.fromEntries(["", "http.", "https.", "ipc."].map((kind) => [`dfs.datanode.${kind}address`, anyPort])),
  });
  for (const app of ["hdfs/WEB-INF", "datanode/WEB-INF", "static"]) {
    await mkdir(join(name, "webapps", app), { recursive: true });
    await writeFile(join(name, "webapps", app, "web.xml"), "<web-app/>");
  }

  const classPath = [name, ...(await hadoopJars())].join(":");
  const java = (main: string) => [
    ...[join(environmentBin("java"), "java"), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8"],
    ...["-cp", classPath, `org.apache.hadoop.hdfs.server.${main}`],
  ];
  const stopName = await supervise({
    name: "The NameNode",
    folder: name,
    prepare: [...java("namenode.NameNode"), "-format"],
    command: java("namenode.NameNode"),
    probe: () => listens(rpc),
  });
  const superuser = userInfo().username;
  const stopData = await supervise({
    name: "The DataNode",
    folder: data,
    command: java("datanode.DataNode"),
    async probe() {
      const url = `http://${loopback}:${http}/webhdfs/v1/probe?op=CREATE&user.name=${superuser}`;
      const { status } = await fetch(url, { method: "PUT", redirect: "manual" });
      if (status !== 307) throw new Error(`The NameNode answered ${status}, and named no DataNode.`);
    },
  }).catch(async (error: unknown) => {
    await stopName();
    throw error;
  });
  const address = { plain: `${loopback}:${http}`, secure: `${loopback}:${https}`, superuser, ca: pem };
  return { address, stop: () => stopData().then(stopName) };
}

/** `logs` adds what makes the servers write a log. */
export async function hadoopJars({ logs = false } = {}): Promise<string[]> {
  const plugin = join(environmentBin("hadoop"), "../opt/trino-server/plugin/phoenix5");
  const wanted = logs ? /patched|^reload4j|^slf4j-/ : /patched|^reload4j|^slf4j-api/;
  return (await readdir(plugin)).filter((jar) => wanted.test(jar)).map((jar) => join(plugin, jar));
}

export function writeConfig(folder: string, name: string, settings: Record<string, unknown>): Promise<void> {
  const properties = Object.entries(settings).map(
    ([key, value]) => `<property><name>${key}</name><value>${String(value)}</value></property>`,
  );
  return writeFile(join(folder, `${name}.xml`), `<configuration>${properties.join("")}</configuration>`);
}
