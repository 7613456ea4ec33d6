import { setTimeout as sleep } from "node:timers/promises";
import type { Facts } from "./session.ts";

/** A file system's clock lags the system's by a tick. */
const MARGIN_MILLISECONDS = 25;
const TIMED = /^\d+@(\d+)$/;

/** For a server that tells no more than a size, and a time in whole seconds. */
export function timedFacts(size: number, seconds: number | undefined): Facts {
  if (seconds === undefined) return { size, version: String(size) };
  return { size, version: `${size}@${seconds}`, modified: seconds * 1000 };
}

/** Within its own second a file can change and keep such a version, so it is not read until that has passed. */
export async function outlastSecondOf(version: string): Promise<void> {
  const remaining = (Number(TIMED.exec(version)?.[1]) + 1) * 1000 + MARGIN_MILLISECONDS - Date.now();
  // Any more is a wrong clock, which no wait would mend.
  if (remaining > 0 && remaining < 2000) await sleep(remaining);
}
