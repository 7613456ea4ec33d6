import { execFileSync } from "node:child_process";
import { chownSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { environmentBin } from "./environments.ts";

export function openssl(...args: string[]): void {
  execFileSync(join(environmentBin("postgres"), "openssl"), args, { stdio: "pipe" });
}

/** Self-signed, so that it is its own authority. Its key belongs to the folder's owner. */
export function certificate(folder: string, name = "server", subject = "IP:127.0.0.1") {
  const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const options = `req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=${name} -addext subjectAltName=${subject}`;
  openssl(...options.split(" "), "-out", cert, "-keyout", key);
  const { uid, gid } = statSync(folder);
  chownSync(key, uid, gid);
  return { cert, key, pem: readFileSync(cert, "utf8") };
}
