// Programs that conda-forge lacks. Their packages are only unpacked, since installing them could start a service.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { testbedFolder } from "./paths.ts";
import { ensureFolder } from "./whole-folder.ts";

const run = (program: string, args: string[], cwd?: string): string =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

export function isObtainable(folder: string, name: string): boolean {
  return existsSync(join(testbedFolder, folder)) || spawnSync("apt-get", ["install", "-s", name]).status === 0;
}

/** With the libraries that the system lacks. */
export function ensureUnpacked(folder: string, packages: string[]): void {
  ensureFolder(folder, (root, scratch) => {
    const lacking = run("apt-get", ["install", "-s", "--no-install-recommends", ...packages]).match(/(?<=^Inst )\S+/gm);
    run("apt-get", ["download", "-qq", ...new Set([...packages, ...(lacking ?? [])])], scratch);
    for (const file of readdirSync(scratch)) if (file.endsWith(".deb")) run("dpkg", ["-x", file, root], scratch);
  });
}

/** The `LD_LIBRARY_PATH` of what is unpacked there. */
export function librariesOf(folder: string): string {
  const roots = ["usr/lib", "lib"].map((part) => join(testbedFolder, folder, part)).filter(existsSync);
  return roots.flatMap((root) => readdirSync(root).map((name) => join(root, name))).join(":");
}
