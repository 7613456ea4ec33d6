import { setTimeout as sleep } from "node:timers/promises";
import type { Session } from "../sql/dialect.ts";
import type { CursorSql } from "../sql/increments.ts";

const PROBES = 3;
const PROBE_MILLISECONDS = 300;

export function cursorSql(session: Session): CursorSql {
  return {
    before({ type }, time, seconds) {
      // Arithmetic on a zero date gives NULL, with which no row would compare.
      const earlier = `COALESCE(${time} - INTERVAL ${seconds} SECOND, ${time})`;
      return type.kind === "date" ? `LEFT(${earlier}, 10)` : earlier;
    },
    hasOpenWrites: (from, condition) => hasOpenWrites(session, from, condition),
  };
}

/** Seeing other transactions needs the PROCESS privilege, but anyone may count their rows. */
async function hasOpenWrites(session: Session, from: string, condition: string): Promise<boolean> {
  const count = async (isolation: string): Promise<number> => {
    await session.execute(`SET TRANSACTION ISOLATION LEVEL ${isolation}`);
    return Number((await session.query(`SELECT count(*) FROM ${from} WHERE ${condition}`))[0]![0]);
  };
  for (let probe = 0; probe < PROBES; probe++) {
    if ((await count("READ UNCOMMITTED")) === (await count("READ COMMITTED"))) return false;
    await sleep(PROBE_MILLISECONDS);
  }
  return true;
}
