import { expect } from "vitest";
import { drive } from "../../cli/local/drive.ts";
import { localEngine } from "../../cli/local/engine.ts";
import { inlineLane } from "../../cli/local/lanes.ts";
import { processRunner } from "../../cli/local/process-runner.ts";
import type { RunReport } from "../../lib/contracts/report.ts";
import { RunService } from "../../lib/service/run-service.ts";
import { tempFolder } from "../testbed/index.ts";

/** Runs a job to its end in this process, with a state of its own. */
export async function runJob(document: object, home = tempFolder()): Promise<RunReport> {
  const keyring = { environment: {}, typed: new Map<string, string>() };
  const engine = localEngine(home, keyring);
  const service = new RunService({ engine, keyring, runner: processRunner });
  const ref = await service.start({ document, defaultName: "job", baseFolder: home, variables: {} });
  await drive(
    engine,
    ref,
    (count, _, listeners, lent) =>
      Array.from({ length: count }, (_, index) => inlineLane(engine, listeners, index === 0 ? lent : undefined)),
    {
      progress: () => undefined,
      notice: () => undefined,
    },
  );
  return service.status(ref.runId);
}

/** For runs that share their state. */
export function jobRunner(): (document: object) => Promise<RunReport> {
  const home = tempFolder();
  return (document) => runJob(document, home);
}

export async function succeeds(document: object): Promise<RunReport> {
  const report = await runJob(document);
  expect({ status: report.status, error: report.error }).toEqual({ status: "succeeded", error: null });
  return report;
}

/** Answers the message. */
export async function failureOf(document: object): Promise<string> {
  const report = await runJob(document);
  expect(report.status).toBe("failed");
  return report.error!;
}
