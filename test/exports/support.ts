import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

/** Every file below a folder, by its path with the run's id as RUN. */
export function filesBelow(folder: string): Record<string, string> {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map(({ parentPath, name }) => relative(folder, join(parentPath, name))).sort();
  return Object.fromEntries(
    paths.map((path) => [withoutRun(path), withoutRun(readFileSync(join(folder, path), "latin1"))]),
  );
}

export function withoutRun(text: string): string {
  return text.replace(/\d{8}-\d{6}-\d{3}-[0-9a-f]+/g, "RUN");
}
