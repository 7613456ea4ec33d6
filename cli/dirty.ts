import { dirtyRowsOf } from "../lib/service/dirty-pages.ts";
import type { Operations } from "../lib/service/operations.ts";
import { describeDirty } from "./format.ts";
import { printList } from "./print-list.ts";
import type { CommonFlags } from "./session.ts";

export function printDirty(operations: Operations, runId: string, flags: CommonFlags): Promise<void> {
  return printList(dirtyRowsOf(operations, runId), flags, describeDirty, "No dirty rows.");
}
