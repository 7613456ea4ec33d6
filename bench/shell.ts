import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import type { Database } from "../test/testbed/database.ts";
import { environmentBin } from "../test/testbed/environments.ts";
import { checkout } from "../test/testbed/paths.ts";

export interface Timing {
  seconds: number;
  /** Of the whole Ferryline process, with all its workers. */
  peakMegabytes?: number;
}

const REPORT_PEAK = `data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))`;

async function timed(
  command: string,
  args: string[],
  folder: string,
  expectedStatus = 0,
): Promise<Timing & { stdout: string }> {
  const PATH = [environmentBin("postgres"), environmentBin("servers"), process.env.PATH].join(delimiter);
  const started = performance.now();
  const child = spawn(command, args, {
    cwd: folder,
    // A peer that crashes into a debugger must not wait for input.
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, PATH, FERRYLINE_HOME: join(folder, "state") },
  });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const seconds = (performance.now() - started) / 1000;
  if (status !== expectedStatus) throw new Error(`${command} ended with status ${status}:\n${stderr}${stdout}`);
  const peak = /^peak (\d+)$/m.exec(stderr)?.[1];
  return { seconds, stdout, peakMegabytes: peak ? Number(peak) / 1024 : undefined };
}

export function shell(script: string, folder: string): Promise<Timing & { stdout: string }> {
  return timed("bash", ["-eo", "pipefail", "-c", script], folder);
}

export function ferryline(args: string[], folder: string, expectedStatus = 0): Promise<Timing & { stdout: string }> {
  return timed(
    process.execPath,
    ["--import", REPORT_PEAK, join(checkout, "dist/cli/main.js"), ...args],
    folder,
    expectedStatus,
  );
}

export function psql(database: Database): string {
  return `psql -qX -v ON_ERROR_STOP=1 ${database.url}`;
}

export function mysql(database: Database): string {
  const { hostname, port, username } = new URL(database.url);
  const options = `--no-defaults --local-infile --ssl-mode=DISABLED --get-server-public-key`;
  return `MYSQL_PWD=${database.password} mysql ${options} -h${hostname} -P${port} -u${username} ${database.name}`;
}
