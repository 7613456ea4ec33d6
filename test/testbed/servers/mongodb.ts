import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MongoClient } from "mongodb";
import { certificate } from "../certificate.ts";
import { ensureEnvironment, environmentBin } from "../environments.ts";
import type { Running } from "./addresses.ts";
import { freePort, loopback } from "./free-port.ts";
import { listens } from "./listens.ts";
import { serverFolder, supervise } from "./supervise.ts";

export interface MongoServer {
  /** With a user who may do anything, and no database. */
  url: string;
  host: string;
  /** It speaks TLS to whoever asks, with this certificate. */
  ca: string;
}

export async function startMongo(): Promise<Running<MongoServer>> {
  await ensureEnvironment("mongodb");
  const folder = await serverFolder("mongodb");
  const port = await freePort();
  const host = `${loopback}:${port}`;
  const { cert, key, pem } = certificate(folder);
  writeFileSync(join(folder, "both.pem"), pem + readFileSync(key, "utf8"));
  const password = randomBytes(12).toString("hex");
  const tls =
    "--tlsMode allowTLS --tlsAllowConnectionsWithoutCertificates --tlsCertificateKeyFile both.pem --tlsCAFile";
  const stop = await supervise({
    name: "MongoDB",
    folder,
    command: [...mongod(folder, port), "--auth", ...tls.split(" "), cert],
    async probe() {
      // The first user may be made by anyone on this machine.
      const client = new MongoClient(`mongodb://${host}`, { directConnection: true, serverSelectionTimeoutMS: 2000 });
      const user = { createUser: "root", pwd: password, roles: ["root"] };
      await client
        .db("admin")
        .command(user)
        .finally(() => client.close());
    },
  });
  return { address: { url: `mongodb://root:${password}@${host}`, host, ca: pem }, stop };
}

/** A member of the replica set `set`, which is not yet initiated and has no users. Answers its host. */
export async function startMongoMember(): Promise<Running<string>> {
  await ensureEnvironment("mongodb");
  const folder = await serverFolder("mongodb");
  const port = await freePort();
  const stop = await supervise({
    name: "MongoDB",
    folder,
    command: [...mongod(folder, port), "--replSet", "set", "--oplogSize", "16"],
    probe: () => listens(port),
  });
  return { address: `${loopback}:${port}`, stop };
}

function mongod(folder: string, port: number): string[] {
  const options = `--bind_ip ${loopback} --port ${port} --nounixsocket --wiredTigerCacheSizeGB 0.5 --setParameter diagnosticDataCollectionEnabled=false`;
  return [join(environmentBin("mongodb"), "mongod"), "--dbpath", folder, ...options.split(" ")];
}
