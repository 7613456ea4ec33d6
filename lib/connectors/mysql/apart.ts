import type { Apart } from "../sql/user-sql.ts";

/** Anything else commits, or may, as a procedure does. */
const TRANSACTIONAL =
  /^(\(|(select|insert|update|delete|replace|with|do|set(?! password)|(create|drop) temporary table)\b)/;
/** A procedure cannot run every statement. These are the ones that may take long. */
const DETACHABLE = /^(call|truncate|rename table|(create|alter|drop)( unique| fulltext| spatial)? (table|index))\b/;

export function apart(keywords: string): Apart | undefined {
  return TRANSACTIONAL.test(keywords) ? undefined : { leadIn: () => ["COMMIT"], detachable: DETACHABLE.test(keywords) };
}
