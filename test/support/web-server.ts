import { once } from "node:events";
import { readFileSync } from "node:fs";
import http, { type IncomingMessage, type RequestListener } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { certificate } from "../testbed/certificate.ts";
import { tempFolder } from "../testbed/index.ts";

/** On loopback, until the test ends. */
export async function webServer(answer: RequestListener, scheme: "http" | "https" = "http") {
  const tls = scheme === "https" ? certificate(tempFolder()) : undefined;
  const server = tls ? https.createServer({ cert: tls.pem, key: readFileSync(tls.key) }) : http.createServer();
  const requests: IncomingMessage[] = [];
  server.on("request", (request) => requests.push(request)).on("request", answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `${scheme}://${host}`, ca: tls?.pem, requests };
}

export interface Manners {
  pin?: "etag" | "weak etag" | "time";
  ranges?: boolean;
  length?: boolean;
}

/** Serves files by their paths. Each new content of a path is a new version. */
export function fileListener(
  files: Record<string, string | Buffer>,
  { pin, ranges, length }: Manners,
): RequestListener {
  const versions: unknown[] = [];
  return (request, response) => {
    const content = files[decodeURIComponent(new URL(request.url!, "http://server").pathname.slice(1))];
    if (content === undefined) return void response.writeHead(404).end();
    if (!versions.includes(content)) versions.push(content);
    const version = versions.indexOf(content);
    if (pin === "etag") response.setHeader("etag", `"${version}"`);
    if (pin === "weak etag") response.setHeader("etag", 'W/"same"');
    if (pin === "time") response.setHeader("last-modified", new Date(1e12 + version * 1000).toUTCString());

    let body = Buffer.from(content);
    const [, first, last] = (ranges && /^bytes=(\d+)-(\d+)$/.exec(request.headers.range ?? "")) || [];
    if (first !== undefined) {
      const { length: size } = body;
      if (Number(first) >= size) return void response.writeHead(416, { "content-range": `bytes */${size}` }).end();
      body = body.subarray(Number(first), Number(last) + 1);
      response.setHeader("content-range", `bytes ${first}-${Number(first) + body.length - 1}/${size}`).statusCode = 206;
    }
    if (length) response.setHeader("content-length", body.length);
    response.setHeader("content-type", "text/x-test").write(body);
    response.end();
  };
}
