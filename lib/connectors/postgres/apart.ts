import type { Apart } from "../sql/user-sql.ts";
import { lockKey } from "./detach.ts";

const CONCURRENTLY = /^((create( unique)?|drop) index|reindex .*|alter table .*) concurrently\b/;
const REFUSES_TRANSACTIONS = /^(vacuum|cluster|reindex|alter system|(create|drop) (database|tablespace))\b/;

export function apart(keywords: string): Apart | undefined {
  const concurrently = CONCURRENTLY.test(keywords);
  if (!concurrently && !REFUSES_TRANSACTIONS.test(keywords)) return undefined;
  // Nobody queues behind a concurrent build, and giving up would leave an invalid index.
  const wait = concurrently ? "SET lock_timeout = 0" : "SET lock_timeout = '2s'";
  // The task's own lock ends with its transaction.
  return { leadIn: (lock) => [`SELECT pg_advisory_lock(${lockKey(lock)})`, wait, "COMMIT"], detachable: false };
}
