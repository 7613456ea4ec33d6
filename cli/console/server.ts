import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { lookup } from "mrmime";
import { errorCode, FerrylineError, toFailure, type Failure } from "../../lib/contracts/errors.ts";
import { isOwnPage, type Access } from "./access.ts";
import type { Call } from "./calls.ts";
import type { Answer } from "./protocol.ts";

const MOST_REQUEST_BYTES = 32 * 1024 * 1024;
const MOST_TOKEN_BYTES = 1024;

const HEADERS = {
  // The YAML editor writes a style sheet of its own.
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
}

export interface ServerOptions {
  /** 0 for any that is free. */
  port: number;
  /** The built page. */
  folder: URL;
  access: Access;
  call: Call;
  onSession(): void;
}

function answer(status: number, content: Answer): Reply {
  return { status, type: "application/json", body: JSON.stringify(content) };
}

function refusal(status: number, message: string): Reply {
  return answer(status, { failure: { kind: "refused", message } });
}

/** By path. Read once, so that no request ever names a file. */
async function readPage(folder: URL): Promise<Map<string, Reply>> {
  const names = await readdir(folder).catch((cause: unknown) => {
    throw new FerrylineError("refused", "The console's page is not built. Run npm run build.", { cause });
  });
  const files = new Map<string, Reply>();
  for (const name of names) {
    const body = await readFile(new URL(name, folder));
    files.set(name === "index.html" ? "/" : `/${name}`, { status: 200, type: `${lookup(name)}; charset=utf-8`, body });
  }
  return files;
}

async function argumentOf(request: IncomingMessage, mostBytes: number): Promise<unknown> {
  if (!(Number(request.headers["content-length"]) <= mostBytes)) {
    throw new FerrylineError(
      "invalid",
      `A request must state its length, of up to ${mostBytes} bytes. Send less at once.`,
    );
  }
  // The parser's own message may quote the body.
  return json(request).catch(() => Promise.reject(new FerrylineError("invalid", "The request is not JSON.")));
}

async function replyTo(request: IncomingMessage, files: Map<string, Reply>, options: ServerOptions): Promise<Reply> {
  const { method, url = "", headers, socket } = request;
  if (!isOwnPage(headers, socket.localPort!))
    return refusal(403, "The console answers only its own page, on loopback.");
  if (method === "GET") return files.get(url.split("?")[0]!) ?? refusal(404, "There is no such page.");

  if (method === "POST" && url === "/session") {
    const key = options.access.openSession(await argumentOf(request, MOST_TOKEN_BYTES));
    if (key === undefined) return refusal(401, "This link has been used. Open the newest one in the terminal.");
    options.onSession();
    return answer(200, { result: key });
  }
  if (method !== "POST" || !url.startsWith("/calls/")) return refusal(404, "There is no such call.");
  if (!options.access.admits(headers)) return refusal(401, "Open the link that ferryline console printed.");
  const result = await options.call(url.slice("/calls/".length), await argumentOf(request, MOST_REQUEST_BYTES));
  return answer(200, { result });
}

/** Listens on loopback. An operation's failure is an answer, so that its kind reaches the page. */
export async function serve(options: ServerOptions): Promise<{ server: Server; origin: string }> {
  const files = await readPage(options.folder);
  const failed = (failure: Failure): Reply => answer(200, { failure });
  const server = createServer((request, response) => {
    void replyTo(request, files, options)
      .catch((error: unknown) => failed(toFailure(error)))
      .then(({ status, type, body }) => response.writeHead(status, { ...HEADERS, "content-type": type }).end(body));
  });
  await once(server.listen(options.port, "127.0.0.1"), "listening").catch((cause: unknown) => {
    const problem = `Cannot listen on port ${options.port} (${errorCode(cause)}).`;
    throw new FerrylineError("refused", `${problem} Choose another with --port.`, { cause });
  });
  return { server, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
