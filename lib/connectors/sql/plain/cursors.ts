import { FerrylineError } from "../../../contracts/errors.ts";
import { Zone } from "../../../rows/zone-offsets.ts";

/** Seconds east of UTC, for servers that do not know zones by their usual names. */
export function presentOffset(timeZone: string): number {
  return Zone.named(timeZone).offsetAt(Math.floor(Date.now() / 1000));
}

/** `CursorSql.hasOpenWrites`, where only an administrator may see other sessions' transactions. */
export function refuseUnguardedCursor(title: string): Promise<never> {
  const problem = `${title} does not show whether a transaction may yet commit a lower number, so a cursor on numbers could miss rows.`;
  return Promise.reject(
    new FerrylineError("invalid", `${problem} Give the cursor a lookBack, or use a column of times.`),
  );
}
