import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { loopback } from "../testbed/servers/free-port.ts";

export interface Exchange {
  method: string;
  path: string;
  body: string;
  authorization?: string;
}

export type Answer = [status: number, body: string];

/** Stands before the real server, to be what it cannot: busy, guarded, or another product. */
export async function gateway(
  origin: string,
  handle: (request: Exchange, forward: (request: Exchange) => Promise<Answer>) => Promise<Answer> | Answer,
  tls?: { cert: string; key: string },
): Promise<string> {
  const forward = async ({ method, path, body }: Exchange): Promise<Answer> => {
    const response = await fetch(origin + path, {
      method,
      body: body || undefined,
      headers: { "content-type": "application/json" },
    });
    return [response.status, await response.text()];
  };
  const listener: http.RequestListener = async (request, response) => {
    const { method, url, headers } = request;
    const [status, body] = await handle(
      { method: method!, path: url!, body: await text(request), authorization: headers.authorization },
      forward,
    );
    response.writeHead(status).end(body);
  };
  const server = tls
    ? https.createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, listener)
    : http.createServer(listener);
  await once(server.listen(0, loopback), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `elasticsearch://${loopback}:${(server.address() as AddressInfo).port}`;
}
