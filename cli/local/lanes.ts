import { Worker } from "node:worker_threads";
import { FerrylineError, type Failure } from "../../lib/contracts/errors.ts";
import type { Move, SplitRef } from "../../lib/contracts/runner.ts";
import type { Engine } from "../../lib/engine/engine.ts";
import { move, type MoveOptions } from "../../lib/engine/move.ts";
import { Connections } from "../../lib/engine/turn.ts";
import { localDeadline } from "./engine.ts";

export type Listeners = Required<Pick<MoveOptions, "onProgress" | "onRetry">>;

/** Moves one split at a time. */
export interface Lane {
  move(ref: SplitRef): Promise<Move>;
  close(): void;
}

export interface ThreadSetup {
  home: string;
  typed: Map<string, string>;
}

export type ThreadMessage =
  { progress: [rows: number, bytes: number] } | { retry: string } | { answer: Move } | { failure: Failure };

/** Connections that are `lent` outlive the lane. */
export function inlineLane(engine: Engine, listeners: Listeners, lent?: Connections): Lane {
  const kept = lent ?? new Connections();
  return {
    move: (ref) => move(engine, ref, localDeadline(), { ...listeners, kept }),
    close: () => void (lent ?? kept.close()),
  };
}

export function threadLane(entry: URL, setup: ThreadSetup, listeners: Listeners): Lane {
  const worker = new Worker(entry, { workerData: setup });
  let pending: { resolve(answer: Move): void; reject(error: Error): void } | undefined;
  let crash: Error | undefined;
  worker.on("error", (error: Error) => {
    crash = error;
    pending?.reject(error);
  });
  worker.on("message", (message: ThreadMessage) => {
    if ("progress" in message) listeners.onProgress(...message.progress);
    else if ("retry" in message) listeners.onRetry(message.retry);
    else if ("answer" in message) pending?.resolve(message.answer);
    else pending?.reject(new FerrylineError(message.failure.kind, message.failure.message));
  });
  return {
    move: (ref) =>
      new Promise((resolve, reject) => {
        if (crash) return reject(crash);
        pending = { resolve, reject };
        worker.postMessage(ref);
      }),
    close: () => void worker.terminate(),
  };
}
