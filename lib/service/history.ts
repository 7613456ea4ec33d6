import pMap from "p-map";
import type { Page, PageRequest } from "../contracts/catalogue.ts";
import type { RunReport } from "../contracts/report.ts";
import { expiredMark, waitingRunIds } from "../store/marks.ts";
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

/**
 * The runs that wait, and then the job's slots from the newest, so that a long history costs no more than a short one.
 * A page goes on from a run's id among the first, and from a slot's number among the second.
 */
async function runIdsOf(store: RunStore, job: string, request: PageRequest): Promise<Page<string>> {
  const { limit = DEFAULT_PAGE_SIZE, after } = request;
  const isAmongWaiting = after === undefined || after.includes("-");
  const waiting = isAmongWaiting ? (await waitingRunIds(store, job)).reverse() : [];
  const { items, next } = pageOf(waiting, String, request, "falling");
  if (next) return { items, next };

  const slots = store.slotsOf(job);
  const [length, expired = 0] = await Promise.all([slots.length(), expiredMark(store, job).get()]);
  for (let index = Math.min(isAmongWaiting ? Infinity : numberAfter(after), length) - 1; index >= expired; index--) {
    const { runId } = await slots.at(index).require();
    // A resume has the slot after its run's last, and a run has its first slot a moment before it stops waiting.
    if (runId === items.at(-1) || waiting.includes(runId)) continue;
    if (items.length === limit) return { items, next: String(index + 1) };
    items.push(runId);
  }
  return { items };
}
