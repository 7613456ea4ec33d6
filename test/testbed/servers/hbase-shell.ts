import { execFile, spawn } from "node:child_process";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { environmentBin } from "../environments.ts";
import type { Running } from "./addresses.ts";
import type { HBaseServer } from "./hbase.ts";
import { serverFolder } from "./supervise.ts";

/** Runs one of the commands of HBaseShell.java. Calls take turns. */
export type HBaseShell = (...words: (string | Buffer)[]) => Promise<Buffer[]>;

/** Its process ends with its input, and so with this one. */
export async function startHBaseShell({ java, classPath }: HBaseServer): Promise<Running<HBaseShell>> {
  const folder = await serverFolder("hbase-shell");
  const source = join(import.meta.dirname, "HBaseShell.java");
  await promisify(execFile)(join(environmentBin("java17"), "javac"), [
    "-proc:none",
    "-cp",
    classPath,
    "-d",
    folder,
    source,
  ]);
  const child = spawn(java[0]!, [...java.slice(1), "-Xmx512m", "-cp", `${folder}:${classPath}`, "HBaseShell"], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  const shell: HBaseShell = async (...words) => {
    child.stdin.write(`${words.map((word) => Buffer.from(word).toString("base64")).join(" ")}\n`);
    const [outcome, ...answer] = String((await lines.next()).value).split(" ");
    const decoded = answer.map((word) => Buffer.from(word, "base64"));
    if (outcome !== "done") throw new Error(`HBase's client could not ${String(words[0])}: ${String(decoded.at(-1))}`);
    return decoded;
  };
  return { address: shell, stop: () => (child.stdin.end(), rm(folder, { recursive: true })) };
}
