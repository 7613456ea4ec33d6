import { localEngine } from "../../cli/local/engine.ts";
import { processRunner } from "../../cli/local/process-runner.ts";
import type { Host } from "../../lib/service/run-service.ts";
import { serviceOf } from "../../lib/service/service.ts";
import { tempFolder } from "../testbed/index.ts";

/** Every operation in this process, with a state of its own. Nothing drives the runs that it starts. */
export function localService(hooks: Partial<Host> = {}, home = tempFolder()) {
  const keyring = { environment: process.env, typed: new Map<string, string>() };
  const host: Host = { engine: localEngine(home, keyring), keyring, runner: processRunner, ...hooks };
  return { home, host, operations: serviceOf(host) };
}
