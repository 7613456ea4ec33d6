import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { certificate } from "../certificate.ts";
import { environmentBin } from "../environments.ts";
import type { Running } from "./addresses.ts";
import { freePort, loopback } from "./free-port.ts";
import { listens } from "./listens.ts";
import { serverFolder, supervise } from "./supervise.ts";

export interface RedisServer {
  port: number;
  securePort: number;
  password: string;
  ca: string;
}

/** It keeps nothing on disk. `settings` are further arguments. */
export async function startRedis(...settings: string[]): Promise<Running<RedisServer>> {
  const folder = await serverFolder("redis");
  const { cert, key, pem } = certificate(folder);
  const [port, securePort, password] = [await freePort(), await freePort(), randomBytes(12).toString("hex")];
  const stop = await supervise({
    name: "Redis",
    folder,
    command: [
      join(environmentBin("redis"), "redis-server"),
      ...["--bind", loopback, "--port", String(port), "--requirepass", password, "--save", "", "--databases", "256"],
      ...["--tls-port", String(securePort), "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"],
      ...settings,
    ],
    probe: () => listens(port),
  });
  return { address: { port, securePort, password, ca: pem }, stop };
}
