import type { LogLine } from "../lib/contracts/log.ts";
import type { Operations } from "../lib/service/operations.ts";
import { printList } from "./print-list.ts";
import type { CommonFlags } from "./session.ts";

export function printLogs(operations: Operations, runId: string, flags: CommonFlags): Promise<void> {
  return printList(linesOf(operations, runId), flags, describeLine, "No lines.");
}

async function* linesOf(operations: Operations, runId: string): AsyncIterable<LogLine[]> {
  let after: string | undefined;
  do {
    const page = await operations.logs({ runId, limit: 1000, after });
    yield page.items;
    after = page.next;
  } while (after !== undefined);
}

function describeLine({ time, level, split, message }: LogLine): string {
  return `${time}  ${level.padEnd(5)}  ${split === undefined ? "" : `split ${split}: `}${message}`;
}
