import type { Session } from "./session.ts";

/** Like a folder's, so that the address of `a` prefixes that of `a:b`, whose keys it has too. */
export function addressOf(session: Session, name: string, separator: string): string {
  return `${session.address}/${name.split(separator).map(encodeURIComponent).join("/")}/`;
}
