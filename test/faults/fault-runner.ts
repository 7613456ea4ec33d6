import type { RunReport } from "../../lib/contracts/report.ts";
import type { Database } from "../testbed/index.ts";

/** One run through one of the two runners, and the harm that can be done to it from outside. */
export interface FaultRunner {
  link(database: Database): Promise<object>;
  /** For a runner that reaches only the links that it has been told of. */
  declare?(link: { url: string }): Promise<unknown>;
  start(job: object, options: { tinyDeadlines: boolean }): void;
  /** Kills whatever moves splits, or finalises, right now. Resolves once it is gone. */
  kill(role: "worker" | "coordinator"): Promise<void>;
  killCommand(): Promise<void>;
  /** Has a second process move the split that is being moved, without the first one ending. */
  duplicate(): Promise<void>;
  /** Lets a process go on that `duplicate` had to freeze. */
  thaw(): void;
  /** Gives `ferryline stop`. Resolves once the request is on record, with the rest of the command. */
  stop(): Promise<{ stopped: Promise<unknown> }>;
  discard(): Promise<unknown>;
  /** Once the run has ended, after as many resumes as killed commands call for. */
  report(): Promise<RunReport>;
}
