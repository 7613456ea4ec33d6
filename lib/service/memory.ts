import { setFlagsFromString } from "node:v8";

/**
 * Rows pass through in buffers, outside a heap that stays tiny. V8 sizes its allowance for both by that heap, and so
 * would run a full collection every few megabytes: a third of a worker's time. Its limit on buffers still bounds memory.
 */
export function tuneCollector(): void {
  setFlagsFromString("--heap-growing-percent=600");
  // So little survives that waiting for helper threads, on busy cores, takes longer than the work.
  setFlagsFromString("--no-parallel-scavenge");
  // glibc keeps twice as much freed memory as the largest block that it has freed. This one is never touched, and
  // spares the faults on pages that would otherwise go back to the system after each collection.
  Buffer.allocUnsafeSlow(31 * 1024 * 1024);
}
