import { expect } from "vitest";
import type { RunReport } from "../../lib/index.ts";
import type { StackBed } from "./bed/index.ts";

export const handled = { failed: false, payload: { batchItemFailures: [] } };

/** The control function's operations, without the time that starting a CLI takes. */
export function operate(stack: () => StackBed) {
  const call = async <Result = never>(operation: string, argument: unknown): Promise<Result> => {
    const { payload } = await stack().lambda.invoke("control", { operation, argument });
    const { result, failure } = payload as { result: Result; failure?: { message: string } };
    if (failure) throw new Error(failure.message);
    return result;
  };
  /** Oldest first. */
  const runsOf = async (job: string) => (await call<{ items: RunReport[] }>("runs", { job })).items.reverse();
  /** Waits for the run's execution to end, and delivers the event of that unless it is to be lost. */
  const ended = async ({ runId }: { runId: string }, event: "delivered" | "lost" = "delivered") => {
    const describe = () => stack().executions.describe(runId);
    await expect.poll(async () => (await describe()).status, { timeout: 90_000, interval: 200 }).not.toBe("RUNNING");
    if (event === "delivered") await stack().events.announce(await describe());
    return call<RunReport>("status", runId);
  };
  /** Keeps every split from its worker until the answer is called. */
  const holdSplits = (): (() => void) => {
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    stack().queue.beforeDelivery = () => released;
    return release;
  };
  return { call, runsOf, ended, holdSplits };
}
