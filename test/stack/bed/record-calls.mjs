// Notes each request that a function signs for AWS, below the SDK, so that one sent past it is seen too.
import { Buffer } from "node:buffer";
import { appendFileSync } from "node:fs";
import { ClientRequest } from "node:http";
import { basename } from "node:path";

const handler = basename(process.argv[2], ".mjs");
const end = ClientRequest.prototype.end;

ClientRequest.prototype.end = function (...args) {
  const { method, path } = this;
  const { authorization = "", ...headers } = this.getHeaders();
  const service = /^AWS4-HMAC-SHA256 .*?\/([^/]+)\/aws4_request/.exec(authorization)?.[1];
  if (service) {
    const isObject = service === "s3" && method === "PUT";
    const body = args[0] && typeof args[0] !== "function" && !isObject ? Buffer.from(args[0]).toString() : "";
    // At once, because tests kill functions.
    appendFileSync(
      process.env.BED_CALLS_FILE,
      `${JSON.stringify({ handler, service, method, path, headers, body })}\n`,
    );
  }
  return end.apply(this, args);
};
