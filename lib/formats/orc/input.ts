import { ensure } from "../columnar/errors.ts";
import type { Window } from "../columnar/windows.ts";

/** Undefined for a file that is not compressed. */
export type Unpack = ((block: Buffer) => Buffer) | undefined;

const BLOCK_HEADER_BYTES = 3;
const PLAIN_STEP_BYTES = 256 * 1024;

/** One stream of a file, unpacked as far as `fill` was asked. Decoders read `bytes` from `at`, and move it. */
export class Input {
  bytes: Buffer = Buffer.alloc(0);
  at = 0;
  readonly #stored: Window;
  readonly #unpack: Unpack;

  constructor(stored: Window, unpack: Unpack) {
    this.#stored = stored;
    this.#unpack = unpack;
  }

  /** Makes `length` bytes ready, or else all that remain. Bytes that were handed out before stay as they are. */
  async fill(length: number): Promise<void> {
    const blocks = [this.bytes.subarray(this.at)];
    for (let ready = blocks[0]!.length; ready < length && this.#stored.remaining > 0;) {
      blocks.push(await this.#nextBlock());
      ready += blocks.at(-1)!.length;
    }
    if (blocks.length === 1) return;
    this.bytes = Buffer.concat(blocks);
    this.at = 0;
  }

  async take(length: number): Promise<Buffer> {
    await this.fill(length);
    this.moveTo(this.at + length);
    return this.bytes.subarray(this.at - length, this.at);
  }

  /** Reading past the end gives zeros, so a decoder need only come here when it has read a run. */
  moveTo(at: number): void {
    ensure(at <= this.bytes.length, "a stream ends too early");
    this.at = at;
  }

  async #nextBlock(): Promise<Buffer> {
    if (!this.#unpack) return this.#stored.take(Math.min(this.#stored.remaining, PLAIN_STEP_BYTES));
    const header = (await this.#stored.take(BLOCK_HEADER_BYTES)).readUIntLE(0, BLOCK_HEADER_BYTES);
    const block = await this.#stored.take(header >> 1);
    return header & 1 ? block : this.#unpack(block);
  }
}
