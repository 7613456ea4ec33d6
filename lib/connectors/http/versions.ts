import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

/** So that a look at a file's beginning need not download the rest. */
export const HEAD_BYTES = 1024 * 1024;

/** What pins a read: the server's own word, or else digests of the first `HEAD_BYTES` and of the whole. */
export type Pin = { size: number } & ({ etag: string } | { modified: number } | { head: string; whole: string });

export function timeOf(headers: IncomingHttpHeaders): number | undefined {
  const time = Date.parse(headers["last-modified"] ?? "");
  return Number.isNaN(time) ? undefined : time;
}

/** A weak one says nothing of the bytes. */
function etagOf({ etag }: IncomingHttpHeaders): string | undefined {
  return etag?.startsWith("W/") ? undefined : etag;
}

/** Whether a file is known only by a time that it could still change and keep. */
export function isBrandNew(headers: IncomingHttpHeaders): boolean {
  return !etagOf(headers) && timeOf(headers) === Date.parse(headers.date ?? "");
}

export function pinOf(headers: IncomingHttpHeaders, size: number): Pin | undefined {
  const [etag, modified] = [etagOf(headers), timeOf(headers)];
  if (etag) return { size, etag };
  return modified === undefined || isBrandNew(headers) ? undefined : { size, modified };
}

export function agrees(pin: Pin, headers: IncomingHttpHeaders, size: number | undefined): boolean {
  if ((size ?? pin.size) !== pin.size) return false;
  if ("etag" in pin) return headers.etag === pin.etag;
  return !("modified" in pin) || timeOf(headers) === pin.modified;
}

/** Measures and hashes a body from its first byte. */
export class Digests {
  size = 0;
  readonly #hash = createHash("sha256");
  #head: string | undefined;

  async *of(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of body) {
      const room = Math.max(0, HEAD_BYTES - this.size);
      this.#hash.update(chunk.subarray(0, room));
      if (room > 0 && chunk.length >= room) this.#head = this.whole;
      this.#hash.update(chunk.subarray(room));
      this.size += chunk.length;
      yield chunk;
    }
  }

  get whole(): string {
    return this.#hash.copy().digest("base64url").slice(0, 22);
  }

  get head(): string {
    return this.#head ?? this.whole;
  }
}
