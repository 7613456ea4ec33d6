import { operationsVia } from "../../lib/service/service.ts";
import type { Backend } from "../backend.ts";
import { connectToStack } from "./control-client.ts";
import { follow } from "./follow.ts";
import { sendable } from "./sendable.ts";

export async function stackBackend(stackName: string): Promise<Backend> {
  const call = await connectToStack(stackName);
  return {
    operations: operationsVia(async (name, argument) => call(name, (await sendable(call, name, argument)) as never)),
    follow: (ref, watcher) => follow(call, ref, watcher),
  };
}
