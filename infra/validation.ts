import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle } from "./bundle.ts";

/** What is wrong with a `Declaration`, given as its JSON text resolves in a template. */
export function problemsWith(resolved: unknown): string[] {
  const folder = mkdtempSync(join(tmpdir(), "ferryline-"));
  try {
    bundle(["infra/validator"], folder, "node20");
    const input = withStandIns(resolved, new Map());
    const output = execFileSync(process.execPath, [join(folder, "validator.mjs")], { input, encoding: "utf8" });
    return JSON.parse(output) as string[];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What only a deployment knows becomes a number of its own, which will do as a host, a port, a bucket or a name. */
function withStandIns(value: unknown, standIns: Map<string, string>): string {
  if (typeof value === "string") return value;
  const [separator, parts] = (value as { "Fn::Join"?: [string, unknown] })["Fn::Join"] ?? [];
  if (Array.isArray(parts)) return parts.map((part) => withStandIns(part, standIns)).join(separator);
  const key = JSON.stringify(value);
  if (!standIns.has(key)) standIns.set(key, String(10_000 + standIns.size));
  return standIns.get(key)!;
}
