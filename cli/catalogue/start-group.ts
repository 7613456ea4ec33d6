import type { RunReport } from "../../lib/contracts/report.ts";
import { allItems } from "../../lib/service/pages.ts";
import { describeRuns, printable } from "../format.ts";
import { awaitReport, failedReport, print, RUN_FAILED } from "../session.ts";
import type { Context } from "./actions.ts";

export async function startGroup({ backend, flags }: Context, name: string): Promise<void> {
  const reports: RunReport[] = [];
  const unstarted: object[] = [];
  let stopped = false;
  // Locally, following a run is what drives it, so they take turns. On a stack they all run meanwhile.
  for (const started of await allItems((page) => backend.operations.startGroup({ ...page, name }))) {
    let error: string | null;
    if ("error" in started) {
      unstarted.push(failedReport((error = started.error), started.job));
    } else {
      const report: RunReport = await (stopped
        ? backend.operations.stop(started.runId)
        : awaitReport(backend, started, flags));
      stopped ||= report.status === "stopped" && !flags.stack;
      reports.push(report);
      error = report.error;
    }
    if (error !== null) process.stderr.write(`Error: ${printable(`${started.job}: ${error}`)}\n`);
  }
  print(flags, [...reports, ...unstarted], () => describeRuns(reports));
  if (unstarted.length > 0 || reports.some(({ status }) => status !== "succeeded")) process.exitCode = RUN_FAILED;
}
