import { findRun } from "../find-run.ts";
import type { Host } from "../run-service.ts";
import { linkFolder, linkTables } from "./browse.ts";
import type { InspectOperations } from "./operations.ts";
import { splitsPage, tablesPage } from "./progress.ts";

export function inspectService(host: Host): InspectOperations {
  const { store } = host.engine;
  return {
    linkTables: (request) => linkTables(host, request),
    linkFolder: (request) => linkFolder(host, request),
    fields: async (request) => (await import("./fields.ts")).previewFields(host, request),
    splits: async ({ runId, from }) => splitsPage((await findRun(store, runId)).run, from),
    runTables: async ({ runId, ...request }) => tablesPage((await findRun(store, runId)).run, request),
  };
}
