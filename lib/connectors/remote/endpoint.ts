import { posix } from "node:path";
import type { OpenLink } from "../../contracts/connector.ts";
import { HOME } from "../../job/file-link.ts";

export const CONNECT_MILLISECONDS = 20_000;
/** How long a server may leave a request unanswered. */
export const SILENCE_MILLISECONDS = 120_000;

export interface Endpoint {
  host: string;
  port: number;
  user: string;
  /** `HOST:PORT`, the same however the link spelt it. */
  name: string;
}

export function endpointOf(link: OpenLink, defaultPort: number): Endpoint {
  const { hostname, port, username } = new URL(link.url);
  return {
    host: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || defaultPort),
    user: decodeURIComponent(username) || (link.credentials.user ?? ""),
    name: `${hostname === "localhost" ? "127.0.0.1" : hostname}:${port || defaultPort}`,
  };
}

/** Users of one server may each see a root of their own, so the user is a part of a place's address. */
export function addressOn(scheme: string, { user, name }: Endpoint, absolute: string): string {
  return `${scheme}://${user && `${encodeURIComponent(user)}@`}${name}${absolute}`;
}

/** A store's path as the server knows it. Being absolute, it cannot be taken for an option. */
export function absolutePath(path: string, home: string): string {
  return path.startsWith(HOME) ? posix.join(home, `./${path.slice(HOME.length)}`) : `/${path}`;
}

/** A file's folders, from the outermost. */
export function foldersAbove(absolute: string): string[] {
  const parent = posix.dirname(absolute);
  return parent === "/" ? [] : [...foldersAbove(parent), parent];
}
