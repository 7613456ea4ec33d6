import pMap from "p-map";
import type { Page, PageRequest } from "../contracts/catalogue.ts";
import type { RunReport } from "../contracts/report.ts";
import type { RunStore } from "../store/run-store.ts";
import type { RunsRequest } from "./operations.ts";
import { DEFAULT_PAGE_SIZE, numberAfter, pageOf } from "./pages.ts";
import { reportOf } from "./report.ts";
import type { Host } from "./run-service.ts";

/** Undefined for a run that has expired, or that died before it was recorded. */
export async function briefReport({ engine, runner }: Host, runId: string): Promise<RunReport | undefined> {
  if (!(await engine.store.run(runId).record.get())) return undefined;
  // Several of these could be more than a function may answer.
  return { ...(await reportOf(engine.store, runner, runId)), verification: undefined };
}

export async function history(host: Host, { job, ...request }: RunsRequest): Promise<Page<RunReport>> {
  const { store } = host.engine;
  const { items, next } =
    job === undefined ? pageOf(await store.runIds(), String, request, "falling") : await runIdsOf(store, job, request);
  const reports = await pMap(items, (runId) => briefReport(host, runId), { concurrency: 8 });
  return { items: reports.filter((report) => report !== undefined), next };
}

/** Walks the job's slots from the newest, so that a long history costs no more than a short one. */
async function runIdsOf(store: RunStore, job: string, request: PageRequest): Promise<Page<string>> {
  const { limit = DEFAULT_PAGE_SIZE, after } = request;
  const slots = store.slotsOf(job);
  const items: string[] = [];
  for (let index = Math.min(numberAfter(after), await slots.length()) - 1; index >= 0; index--) {
    const { runId } = await slots.at(index).require();
    // A resume has the slot after its run's last.
    if (runId === items.at(-1)) continue;
    if (items.length === limit) return { items, next: String(index + 1) };
    items.push(runId);
  }
  return { items };
}
