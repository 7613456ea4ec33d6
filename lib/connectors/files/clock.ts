import { setTimeout as sleep } from "node:timers/promises";

/** A file system's clock lags the system's by a tick. */
const MARGIN_MILLISECONDS = 25;

/** Where times are whole seconds, a file can change within its own second and keep its time. Waits until it cannot. */
export async function outlastSecond(modified: number | undefined): Promise<void> {
  if (modified === undefined || modified % 1000 !== 0) return;
  const remaining = modified + 1000 + MARGIN_MILLISECONDS - Date.now();
  // Any more is a wrong clock, which no wait would mend.
  if (remaining > 0 && remaining < 2000) await sleep(remaining);
}
