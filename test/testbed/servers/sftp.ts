import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { join } from "node:path";
import { ensureEnvironment } from "../environments.ts";
import { handOver, reachableBin, unprivileged } from "./account.ts";
import type { Running } from "./addresses.ts";
import { freePort, loopback } from "./free-port.ts";
import { listens } from "./listens.ts";
import { serverFolder, supervise } from "./supervise.ts";

export interface SftpServer {
  /** `sftp://USER@HOST:PORT` */
  url: string;
  user: string;
  port: number;
  /** The local folder in which the user arrives. The server can read what is put there, but write only to its own. */
  home: string;
  /** Public keys and their fingerprints, by kind. */
  hostKeys: Record<string, { key: string; fingerprint: string }>;
  /** The user's key, with no passphrase. */
  keyFile: string;
  /** What a link needs beside its URL. */
  options: { hostKey: string; privateKey?: { file: string }; password?: string };
}

/** OpenSSH, which takes the user's key. Its one account is in a file of its own, so no account of the system is used. */
export async function startSftp(): Promise<Running<SftpServer>> {
  const { folder, bin, address } = await prepare();
  const settings = [
    `ListenAddress ${loopback}:${address.port}`,
    ...Object.keys(address.hostKeys).map((kind) => `HostKey ${join(folder, kind)}`),
    `AuthorizedKeysFile ${address.keyFile}.pub`,
    "PidFile none",
    "StrictModes no",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "DisableForwarding yes",
    "PerSourcePenalties no",
    "MaxStartups 100",
    "Subsystem sftp internal-sftp",
    "ForceCommand internal-sftp",
  ];
  await writeFile(join(folder, "config"), settings.join("\n"));
  const { uid, gid } = unprivileged ?? userInfo();
  const env = {
    LD_PRELOAD: join(bin, "../lib/libnss_wrapper.so"),
    NSS_WRAPPER_PASSWD: join(folder, "passwd"),
    NSS_WRAPPER_GROUP: join(folder, "group"),
  };
  await writeFile(env.NSS_WRAPPER_PASSWD, `${address.user}:x:${uid}:${gid}::${address.home}:/bin/sh\n`);
  await writeFile(env.NSS_WRAPPER_GROUP, `${address.user}:x:${gid}:\n`);
  address.options.privateKey = { file: address.keyFile };
  return serve("OpenSSH", folder, address, [join(bin, "sshd"), "-D", "-e", "-f", join(folder, "config")], env);
}

/** AsyncSSH, which takes a password, shows its user `home` as the root, and offers none of OpenSSH's extensions. */
export async function startPlainSftp(): Promise<Running<SftpServer>> {
  const { folder, bin, address } = await prepare();
  const password = (address.options.password = `pass-${randomBytes(8).toString("hex")}`);
  const script = join(folder, "serve.py");
  await copyFile(join(import.meta.dirname, "sftp_server.py"), script);
  const command = [join(bin, "python"), script, String(address.port), address.home, join(folder, "ed25519"), password];
  return serve("AsyncSSH", folder, address, command);
}

async function prepare() {
  const user = "tester";
  await ensureEnvironment("transfer");
  const folder = await serverFolder("sftp");
  const bin = await reachableBin("transfer", folder);
  const keygen = (...args: string[]) => execFileSync(join(bin, "ssh-keygen"), args, { encoding: "utf8" });
  const makeKey = async (name: string, kind: string) => {
    const file = join(folder, name);
    keygen("-q", "-t", kind, "-N", "", "-C", "", "-f", file);
    return { key: (await readFile(`${file}.pub`, "utf8")).trim(), fingerprint: keygen("-lf", file).split(" ")[1]! };
  };
  await makeKey("user", "ed25519");
  const hostKeys = { ed25519: await makeKey("ed25519", "ed25519"), ecdsa: await makeKey("ecdsa", "ecdsa") };
  const port = await freePort();
  const address: SftpServer = {
    url: `sftp://${user}@${loopback}:${port}`,
    user,
    port,
    home: join(folder, "home"),
    hostKeys,
    keyFile: join(folder, "user"),
    options: { hostKey: hostKeys.ed25519.fingerprint },
  };
  await mkdir(address.home);
  return { folder, bin, address };
}

async function serve(
  name: string,
  folder: string,
  address: SftpServer,
  command: string[],
  env?: Record<string, string>,
) {
  handOver(folder);
  const stop = await supervise({
    name,
    folder,
    command,
    env,
    account: unprivileged,
    probe: () => listens(address.port),
  });
  return { address, stop };
}
