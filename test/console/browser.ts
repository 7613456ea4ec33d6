// Shared with the benchmark, so it imports nothing of Vitest's.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Browser } from "playwright-core";
import { checkout } from "../testbed/paths.ts";

export const chromiumPath = spawnSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).stdout.trim();

export function launchChromium(): Promise<Browser> {
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  return chromium.launch({ executablePath: chromiumPath, args: ["--disable-gpu", "--no-first-run", ...quiet] });
}

export interface RunningConsole {
  /** With its token. */
  url: string;
  origin: string;
  process: ChildProcess;
  stderr(): string;
}

/** The built command, with its state in the folder. */
export async function startConsole(
  folder: string,
  environment: object = {},
  ...args: string[]
): Promise<RunningConsole> {
  const env = { ...process.env, FERRYLINE_HOME: join(folder, ".ferryline"), ...environment };
  const child = spawn(process.execPath, [join(checkout, "dist/cli/main.js"), "console", ...args], { cwd: folder, env });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), once(child, "close")]);
  if (typeof url !== "string") throw new Error(`The console ended with status ${url}: ${stderr}`);
  return { url, origin: new URL(url).origin, process: child, stderr: () => stderr };
}

export function tokenOf(url: string): string {
  return /token=([\w-]+)/.exec(url)![1]!;
}

/** Signs in as the page does, and answers a function that makes its calls. */
export async function callsOf({
  url,
  origin,
}: RunningConsole): Promise<(name: string, argument: unknown) => Promise<never>> {
  const post = async (path: string, argument: unknown, key = ""): Promise<never> => {
    const request = { method: "POST", headers: { authorization: `Bearer ${key}` }, body: JSON.stringify(argument) };
    const answer = (await (await fetch(origin + path, request)).json()) as { result: never; failure?: Error };
    if (answer.failure) throw new Error(answer.failure.message);
    return answer.result;
  };
  const key = await post("/session", tokenOf(url));
  return (name, argument) => post(`/calls/${name}`, argument, key);
}
