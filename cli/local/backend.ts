import { localHome } from "../../lib/connectors/local/home.ts";
import type { Host } from "../../lib/service/run-service.ts";
import { serviceOf } from "../../lib/service/service.ts";
import { sweep } from "../../lib/service/sweep.ts";
import type { Backend } from "../backend.ts";
import { drive, type OpenLanes } from "./drive.ts";
import { localDeadline, localEngine } from "./engine.ts";
import { inlineLane, threadLane } from "./lanes.ts";
import { processRunner } from "./process-runner.ts";

export function localBackend(threadEntry: URL): Backend {
  const home = localHome();
  const keyring = { environment: process.env, typed: new Map<string, string>() };
  const engine = localEngine(home, keyring);
  const host: Host = { engine, keyring, runner: processRunner };
  // A bad setting should fail before a run exists.
  localDeadline();

  const openLanes: OpenLanes = (count, threads, listeners, lent) =>
    Array.from({ length: count }, (_, index) =>
      index < threads
        ? threadLane(threadEntry, { home, typed: keyring.typed }, listeners)
        : inlineLane(engine, listeners, index === threads ? lent : undefined),
    );

  return {
    operations: serviceOf(host),
    async follow(ref, watcher) {
      await drive(engine, ref, openLanes, watcher);
      for (const { runId, error } of await sweep(host, { spareResumable: true })) {
        watcher.notice(`The staged work of run ${runId} is no longer needed, but could not be removed: ${error}`);
      }
    },
  };
}
