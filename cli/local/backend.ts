import { localHome } from "../../lib/connectors/local/home.ts";
import type { Operations } from "../../lib/service/operations.ts";
import type { Host } from "../../lib/service/run-service.ts";
import { operationsVia, serviceOf } from "../../lib/service/service.ts";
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

  const service = serviceOf(host);
  // A sweep reads every open run, so one after each run of a group would take time by the square of its size.
  const awaitingTurn = new Set<string>();
  const startGroup: Operations["startGroup"] = async (request) => {
    const page = await service.startGroup(request);
    for (const started of page.items) if ("runId" in started) awaitingTurn.add(started.runId);
    return page;
  };

  return {
    operations: operationsVia((name, argument) =>
      name === "startGroup" ? startGroup(argument) : service[name](argument),
    ),
    async follow(ref, watcher) {
      awaitingTurn.delete(ref.runId);
      await drive(engine, ref, openLanes, watcher);
      if (awaitingTurn.size > 0) return;
      for (const { runId, error } of await sweep(host, { spareResumable: true })) {
        watcher.notice(`The staged work of run ${runId} is no longer needed, but could not be removed: ${error}`);
      }
    },
  };
}
