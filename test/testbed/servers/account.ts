import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { ensureEnvironment, environmentBin, type EnvironmentName } from "../environments.ts";

/** Who runs a server that refuses root, or that would as root need the system's own accounts and folders. */
export const unprivileged = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** A checkout in root's home is out of nobody's reach; a second install from the package cache takes seconds. */
export async function reachableBin(name: EnvironmentName, folder: string): Promise<string> {
  const bin = environmentBin(name);
  if (!unprivileged || spawnSync("test", ["-x", bin], { ...unprivileged, cwd: "/" }).status === 0) return bin;
  const prefix = join(folder, "programs");
  await ensureEnvironment(name, prefix);
  // So that the supervisor can remove them. Only the folders, as the files are hard links into the package cache.
  execFileSync("find", [prefix, "-type", "d", "-exec", "chown", String(unprivileged.uid), "{}", "+"]);
  return join(prefix, "bin");
}

/** Hands a server's folder, with the files that lie directly in it, to whoever will run the server. */
export function handOver(folder: string): void {
  if (!unprivileged) return;
  execFileSync("find", [
    folder,
    "-maxdepth",
    "1",
    "-exec",
    "chown",
    `${unprivileged.uid}:${unprivileged.gid}`,
    "{}",
    "+",
  ]);
}
