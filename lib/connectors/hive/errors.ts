import type { ServerComplaint } from "../sql/errors.ts";

const LONGEST_REASON = 600;
const MISSING =
  /TABLE_OR_VIEW_NOT_FOUND|Table (or view )?(\S+ )?not found|Table .* does not exist|There is no table|NoSuchTableException/i;

/** A server's message, without the stack trace, plan or statement that follows it. */
export function complaintOf(message: string): ServerComplaint {
  const [first = ""] = message.split(/\n\s*(?:at |== SQL|Driver stacktrace|['+:]|JVM stacktrace)/);
  const reason = first
    .replace(/^(org\.apache\.hive\.service\.cli\.HiveSQLException: |Error running query: )+/, "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, LONGEST_REASON);
  return { reason, condition: MISSING.test(reason) ? "missing-table" : undefined };
}
