import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { testbedFolder } from "./paths.ts";

/** Has `fill` make a folder of the testbed, unless it is there. Several test files may be at it at once, so it appears whole. */
export function ensureFolder(name: string, fill: (folder: string, scratch: string) => void): string {
  const root = join(testbedFolder, name);
  if (existsSync(root)) return root;
  const scratch = mkdtempSync(`${root}-`);
  try {
    const draft = join(scratch, "root");
    mkdirSync(draft);
    fill(draft, scratch);
    renameSync(draft, root);
  } catch (error) {
    if (!existsSync(root)) throw error;
  } finally {
    rmSync(scratch, { recursive: true });
  }
  return root;
}
