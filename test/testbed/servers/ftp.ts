import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { certificate } from "../certificate.ts";
import { testbedFolder } from "../paths.ts";
import { handOver, reachableBin, unprivileged } from "./account.ts";
import type { Running } from "./addresses.ts";
import { freePort, loopback } from "./free-port.ts";
import { listens } from "./listens.ts";
import { serverFolder, supervise } from "./supervise.ts";

export interface FtpServer {
  /** `USER@HOST:PORT`, by the kind of TLS that the port insists on. */
  at: { explicit: string; plain?: string; implicit?: string };
  password: string;
  ca: string;
  /** The local folder in which the user arrives. */
  home: string;
}

/** conda-forge has none. */
export const vsftpd = [join(testbedFolder, "vsftpd"), "/"]
  .map((root) => join(root, "usr/sbin/vsftpd"))
  .find(existsSync);

/** pyftpdlib, which has MLSD. */
export async function startFtp(): Promise<Running<FtpServer>> {
  const { folder, tls, ...shared } = await prepare();
  const script = join(folder, "serve.py");
  await copyFile(join(import.meta.dirname, "ftp_server.py"), script);
  const ports = [await freePort(), await freePort(), await freePort()];
  const [plain, explicit, implicit] = ports.map((port) => `tester@${loopback}:${port}`);
  const python = join(await reachableBin("transfer", folder), "python");
  const command = [python, script, shared.home, shared.password, tls.cert, tls.key, ...ports.map(String)];
  const stop = await serve("pyftpdlib", folder, command, ports[2]!);
  return { address: { ...shared, at: { plain, explicit: explicit!, implicit } }, stop };
}

/** It has only LIST, and wants each data connection to resume the control connection's TLS session. */
export async function startVsftpd(): Promise<Running<FtpServer>> {
  const { folder, tls, ...shared } = await prepare();
  const port = await freePort();
  const [program, config, passwords] = ["vsftpd", "config", "passwords"].map((name) => join(folder, name));
  const settings = [
    `listen=YES listen_address=${loopback} listen_port=${port} run_as_launching_user=YES seccomp_sandbox=NO`,
    // The system's accounts would need root, so the anonymous one gets a password.
    `anonymous_enable=YES anon_root=${shared.home} secure_email_list_enable=YES email_password_file=${passwords}`,
    "write_enable=YES anon_upload_enable=YES anon_mkdir_write_enable=YES anon_other_write_enable=YES",
    "anon_world_readable_only=NO anon_umask=022 port_enable=NO ftp_username=nobody",
    "ssl_enable=YES allow_anon_ssl=YES force_anon_logins_ssl=YES force_anon_data_ssl=YES ssl_ciphers=HIGH",
    `rsa_cert_file=${tls.cert} rsa_private_key_file=${tls.key}`,
  ];
  await writeFile(config!, `${settings.join(" ").replace(/ (?=\w+=)/g, "\n")}\n`);
  await writeFile(passwords!, `${shared.password}\n`);
  await copyFile(vsftpd!, program!);
  const stop = await serve("vsftpd", folder, [program!, config!], port);
  return { address: { ...shared, at: { explicit: `anonymous@${loopback}:${port}` } }, stop };
}

async function prepare() {
  const folder = await serverFolder("ftp");
  const home = join(folder, "home");
  await mkdir(home);
  const tls = certificate(folder);
  return { folder, tls, home, ca: tls.pem, password: `pass-${randomBytes(8).toString("hex")}` };
}

function serve(name: string, folder: string, command: string[], port: number): Promise<() => Promise<void>> {
  handOver(folder);
  return supervise({ name, folder, command, account: unprivileged, probe: () => listens(port) });
}
