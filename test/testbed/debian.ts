import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { checkout, testbedFolder } from "./paths.ts";

/** For a program that conda-forge lacks. `program` is its path inside the packages. */
export function ensureUnpacked(folder: string, program: string, packages: string[]): void {
  const root = join(testbedFolder, folder);
  if (!existsSync(join(root, program))) execFileSync(join(checkout, "scripts/unpack-debian.sh"), [root, ...packages]);
}

/** The `LD_LIBRARY_PATH` of what is unpacked there. */
export function librariesOf(folder: string): string {
  const roots = ["usr/lib", "lib"].map((part) => join(testbedFolder, folder, part)).filter(existsSync);
  return roots.flatMap((root) => readdirSync(root).map((name) => join(root, name))).join(":");
}
