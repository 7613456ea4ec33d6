import { Wire, type Address } from "../keyed/wire.ts";
import { Framer } from "./resp.ts";

interface Request {
  count: number;
  resolve(replies: Buffer): void;
  reject(error: Error): void;
}

/** Requests may overlap, and are answered in their order. */
export class Connection {
  readonly #wire: Wire;
  readonly #framer = new Framer();
  readonly #requests: Request[] = [];
  #chunks: Buffer[] = [];

  constructor(address: Address) {
    this.#wire = new Wire("Redis", address, {
      receive: (chunk) => this.#receive(chunk),
      fail: (error) => this.#requests.splice(0).forEach((request) => request.reject(error)),
      awaitsReply: () => this.#requests.length > 0,
    });
  }

  get isOpen(): boolean {
    return !this.#wire.failure;
  }

  /** Answers the bytes of the replies to these `count` commands. */
  send(count: number, commands: Buffer): Promise<Buffer> {
    if (this.#wire.failure) return Promise.reject(this.#wire.failure);
    this.#wire.send([commands]);
    return new Promise((resolve, reject) => this.#requests.push({ count, resolve, reject }));
  }

  close(): void {
    this.#wire.close();
  }

  #receive(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      const [request] = this.#requests;
      if (!request) return this.close();
      this.#framer.wanted ||= request.count;
      const end = this.#framer.scan(chunk, at);
      this.#chunks.push(chunk.subarray(at, end < 0 ? chunk.length : end));
      if (end < 0) return;
      this.#requests.shift();
      request.resolve(Buffer.concat(this.#chunks.splice(0)));
      at = end;
    }
  }
}
