import type { OpenLink } from "../../contracts/connector.ts";
import { errorCode, FerrylineError, toFailure, type ErrorKind } from "../../contracts/errors.ts";
import { SqlError } from "./errors.ts";

export const CONNECT_TIMEOUT_MILLISECONDS = 8000;

export interface Endpoint {
  host: string;
  port: number;
  database: string;
  user?: string;
  password?: string;
  tls?: { rejectUnauthorized: boolean; ca?: string | string[] };
}

export async function endpointOf(link: OpenLink, defaultPort: number): Promise<Endpoint> {
  const url = new URL(link.url);
  const host = decodeURIComponent(url.hostname).replace(/^\[|\]$/g, "");
  const port = Number(url.port || defaultPort);
  const user = decodeURIComponent(url.username) || link.credentials.user;
  return {
    host,
    port,
    database: decodeURIComponent(url.pathname.slice(1)),
    user,
    password: link.auth
      ? await (await import("./iam-token.ts")).iamToken(host, port, user!)
      : link.credentials.password,
    tls: link.tls === "off" ? undefined : await tlsOptions(link, host),
  };
}

async function tlsOptions(link: OpenLink, host: string): Promise<Endpoint["tls"]> {
  if (link.tls === "unverified") return { rejectUnauthorized: false };
  const isRds = /\.(rds|docdb)\.(.+\.)?amazonaws\.com(\.cn)?$/.test(host);
  return {
    rejectUnauthorized: true,
    ca: link.ca ?? (isRds ? (await import("aws-ssl-profiles")).default.ca : undefined),
  };
}

/** Says what to change when a first connection fails. */
export function connectError(link: OpenLink, error: unknown): FerrylineError {
  const { kind, message } = toFailure(error);
  const { reason = message, state = "" } = error instanceof SqlError ? error.complaint : {};
  const code = errorCode((error as Error).cause) ?? "";
  const explain = (as: ErrorKind, fix: string): FerrylineError =>
    new FerrylineError(as, `Cannot connect to ${link.url}: ${reason.replace(/\.?$/, ".")} ${fix}`.trim(), {
      cause: error,
    });

  if (kind === "unreachable" || /timeout expired/.test(reason)) {
    return explain("unreachable", "Check the host and port, and that the server is up and reachable from here.");
  }
  if (/certificate|\b(SSL|TLS)\b|secure connection/i.test(`${code} ${reason}`) && !/disconnected before/.test(reason)) {
    return explain("refused", "Give the server's certificate authority as the link's ca, or set its tls or sslmode.");
  }
  if (state.startsWith("28") || /password/.test(reason)) {
    const iam = "Check that the user may log in with IAM, and that this role is allowed rds-db:connect as that user.";
    return explain("refused", link.auth ? iam : "Check the user and password.");
  }
  return explain(kind, "");
}
