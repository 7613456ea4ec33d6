import type { Backend } from "../backend.ts";
import { connectToStack } from "./control-client.ts";
import { follow } from "./follow.ts";
import { sendable } from "./sendable.ts";

export async function stackBackend(stackName: string): Promise<Backend> {
  const call = await connectToStack(stackName);
  return {
    operations: {
      start: async (request) => call("start", await sendable(request)),
      check: async (request) => call("check", await sendable(request)),
      verify: async (request) => call("verify", await sendable(request)),
      resume: (runId) => call("resume", runId),
      stop: (runId) => call("stop", runId),
      discard: (runId) => call("discard", runId),
      status: (runId) => call("status", runId),
      runs: (request) => call("runs", request),
      files: (request) => call("files", request),
      dirty: (request) => call("dirty", request),
    },
    follow: (ref, watcher) => follow(call, ref, watcher),
  };
}
